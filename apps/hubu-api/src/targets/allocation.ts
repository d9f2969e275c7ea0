import { showMoney, type SpendingTarget as ShownTarget } from '@hubu/contracts/hubu';
import { overlaps, windowStatus, type Window } from '../budgets/window';
import type { Budget, SpendingTarget } from '../generated';

export const TARGET_CURRENCY = 'usd';

export type Allocation = Window & Pick<Budget, 'currency' | 'limitUnits'>;

/** The most that the limits of simultaneous budgets add up to, at any moment of a window. */
export function peakAllocation(window: Window, budgets: readonly Allocation[]): bigint {
  const span = { ...window, revokedAt: null };
  const steps = budgets
    .filter((budget) => budget.currency === TARGET_CURRENCY && overlaps(budget, span))
    .flatMap(({ startingAt, endingBefore, limitUnits }) => [
      { atMs: startingAt.getTime(), units: limitUnits },
      ...(endingBefore ? [{ atMs: endingBefore.getTime(), units: -limitUnits }] : []),
    ])
    // A window excludes its end, so a budget that ends gives way before one that starts then.
    .sort((left, right) => left.atMs - right.atMs || Number(left.units - right.units));

  // Steps outside the window need no clipping: before it the sum only rises, and after it only falls.
  let sum = 0n;
  let peak = 0n;
  for (const { units } of steps) {
    sum += units;
    if (sum > peak) peak = sum;
  }
  return peak;
}

export function targetView(
  target: SpendingTarget,
  budgets: readonly Budget[],
  now: Date,
): ShownTarget {
  // A pool or an approval only limits what the agents' budgets already allocate.
  const allocated = peakAllocation(
    target,
    budgets.filter(({ agentId }) => agentId),
  );
  const excess = allocated > target.amountUnits ? allocated - target.amountUnits : 0n;
  return {
    target_id: target.id,
    ...showMoney(
      { target_amount: target.amountUnits, allocated_amount: allocated, exceeded_by: excess },
      TARGET_CURRENCY,
    ),
    is_exceeded: excess > 0n,
    currency: TARGET_CURRENCY,
    starting_at: target.startingAt.toISOString(),
    ending_before: target.endingBefore?.toISOString() ?? null,
    status: windowStatus(target, now),
  };
}
