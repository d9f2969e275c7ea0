import { chargeUnits, toAtto, type Cost } from './cost';
import { centsUp, UNIT_SCALE } from './units';

/** What one posting changes. Each figure is signed: a correction may lower the total. */
export interface PostingDelta {
  /** The change in expense, at scale 18: the size of the posting's two entries. */
  expenseAtto: bigint;
  /** The change in what the budget has consumed. */
  chargeUnits: bigint;
  /** `chargeUnits` at scale 18, less `expenseAtto`. */
  roundingAtto: bigint;
  /** The change in the chain's rounded-up cent total. */
  chargeCents: number;
}

/**
 * The posting that takes a chain's total from `previous` (absent for the original) to `total`.
 * Totals are rounded and then subtracted, never the reverse, so however long the chain grows, its
 * deltas sum to exactly what its last total would have charged alone.
 */
export function postingDelta(total: Cost, previous?: Cost): PostingDelta {
  if (previous && previous.currency !== total.currency) {
    throw new RangeError('a correction cannot change the currency');
  }
  const charged = chargeUnits(total);
  const chargedBefore = previous ? chargeUnits(previous) : 0n;
  const expenseAtto = toAtto(total) - (previous ? toAtto(previous) : 0n);
  return {
    expenseAtto,
    chargeUnits: charged - chargedBefore,
    roundingAtto: toAtto({ amount: charged - chargedBefore, scale: UNIT_SCALE }) - expenseAtto,
    chargeCents: centsUp(charged) - centsUp(chargedBefore),
  };
}
