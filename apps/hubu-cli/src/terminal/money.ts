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
import type { Display } from './output';

interface Rounding {
  globals: Pick<Display, 'round'>;
}

/** Spent or held. Under `--round cents` it rounds up, so that no spend reads as nothing. */
export function money({ globals }: Rounding, amount: Money | Exact): string {
  const cost =
    'units' in amount ? { amount: BigInt(amount.units), scale: amount.scale } : toCost(amount);
  const text = globals.round ? formatCents(centsUp(chargeUnits(cost))) : formatCost(cost);
  return `${text} ${amount.currency}`;
}

/** A limit, or what is left of one. It rounds down, so that it never promises too much. */
export function allowance({ globals }: Rounding, { units, display, currency }: Money): string {
  return `${globals.round ? formatCents(centsDown(BigInt(units))) : display} ${currency}`;
}

function formatCents(cents: number): string {
  return formatUnits(unitsFromCents(cents));
}
