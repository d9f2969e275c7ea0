import type { Currency } from './currency';
import { divideDown, divideUp, formatDecimal } from './decimal';

/** Budgets count in units: whole millionths of a currency. */
export const UNIT_SCALE = 6;
export const UNITS_PER_CENT = 10_000n;
/** The most that a 64-bit column holds. */
export const MAX_UNITS = 2n ** 63n - 1n;

/** The digit bound only keeps a huge text from reaching `BigInt`; `MAX_UNITS` is the real limit. */
const AMOUNT = /^(\d{1,32})(?:\.(\d{1,6}))?$/;

/** An amount as responses show it. */
export interface Money {
  units: string;
  scale: typeof UNIT_SCALE;
  currency: Currency;
  display: string;
}

/**
 * The units in a decimal such as `5` or `0.005`. Undefined for a sign, a seventh place, any other
 * character, or more than `MAX_UNITS`. Zero parses: callers that need more say so themselves.
 */
export function parseAmount(text: string): bigint | undefined {
  const match = AMOUNT.exec(text);
  if (!match) return undefined;
  const units = BigInt(`${match[1]}${(match[2] ?? '').padEnd(UNIT_SCALE, '0')}`);
  return units <= MAX_UNITS ? units : undefined;
}

/** For a decimal that has already been checked. Anything else is a bug, and throws. */
export function unitsOf(checked: string): bigint {
  const units = parseAmount(checked);
  if (units === undefined) throw new RangeError('an amount was never checked');
  return units;
}

/** Two to six places, never rounded, so that a sub-cent amount cannot read as zero. */
export function formatUnits(units: bigint): string {
  return formatDecimal(units, UNIT_SCALE);
}

export function toMoney(units: bigint, currency: Currency): Money {
  return { units: units.toString(), scale: UNIT_SCALE, currency, display: formatUnits(units) };
}

/** For what was spent or held. A number is exact here: `MAX_UNITS` is under 2^53 cents. */
export function centsUp(units: bigint): number {
  return Number(divideUp(units, UNITS_PER_CENT));
}

/** For what may still be spent, so that the cents never promise more than there is. */
export function centsDown(units: bigint): number {
  return Number(divideDown(units, UNITS_PER_CENT));
}

export function unitsFromCents(cents: number | bigint): bigint {
  return BigInt(cents) * UNITS_PER_CENT;
}
