import {
  centsDown,
  centsUp,
  chargeUnits,
  formatCost,
  formatUnits,
  toCost,
  unitsFromCents,
  type Exact,
  type Money,
} from '@hubu/money';
import type { Cli } from '../frame/cli';

/** Spent or held. Under `--round cents` it rounds up, so that no spend reads as nothing. */
export function money(cli: Cli, amount: Money | Exact): string {
  const cost =
    'units' in amount ? { amount: BigInt(amount.units), scale: amount.scale } : toCost(amount);
  const text = cli.globals.round ? formatCents(centsUp(chargeUnits(cost))) : formatCost(cost);
  return `${text} ${amount.currency}`;
}

/** A limit, or what is left of one. It rounds down, so that it never promises too much. */
export function allowance(cli: Cli, { units, display, currency }: Money): string {
  return `${cli.globals.round ? formatCents(centsDown(BigInt(units))) : display} ${currency}`;
}

function formatCents(cents: number): string {
  return formatUnits(unitsFromCents(cents));
}
