import type { Budget as BudgetView, TargetWarning } from '@hubu/contracts/hubu';
import type { WarnOfTargets } from '../budgets/with-warnings';
import { overlaps, windowStatus } from '../budgets/window';
import type { Budget, SpendingTarget } from '../generated';
import { TARGET_CURRENCY, targetView } from './allocation';
import { loadOwnerBudgets, loadTargets } from './store';

/** Warns of the present and future targets that a budget overlaps, if the owner's exceed them. */
export const warnOfTargets: WarnOfTargets = async (books) => {
  const live = (await loadTargets(books))
    .filter((target) => ['active', 'scheduled'].includes(windowStatus(target, books.now)))
    .sort((left, right) => left.startingAt.getTime() - right.startingAt.getTime());
  const budgets = live.length > 0 ? await loadOwnerBudgets(books) : [];
  return (changed) => exceeded(targetsOver(changed, live), budgets, books.now);
};

function targetsOver(budget: BudgetView, targets: SpendingTarget[]): SpendingTarget[] {
  const window = {
    startingAt: new Date(budget.starting_at),
    endingBefore: budget.ending_before ? new Date(budget.ending_before) : null,
    revokedAt: null,
  };
  return targets.filter(
    (target) => budget.currency === TARGET_CURRENCY && overlaps(target, window),
  );
}

function exceeded(targets: SpendingTarget[], budgets: Budget[], now: Date): TargetWarning[] {
  return targets
    .map((target) => targetView(target, budgets, now))
    .filter((target) => target.is_exceeded)
    .map(({ is_exceeded, currency, starting_at, ending_before, status, ...amounts }) => ({
      ...amounts,
      message:
        `budgets add up to ${amounts.allocated_amount.display} USD, ` +
        `${amounts.exceeded_by.display} over the spending target of ${amounts.target_amount.display}; ` +
        'a target is advisory, so nothing was blocked',
    }));
}
