import type { Budget, TargetWarning } from '@hubu/contracts/hubu';
import { overlaps } from '../budgets/window';
import type { Hubu } from '../hubu';
import { TARGET_CURRENCY, targetView } from './allocation';
import { liveAt, readOwnerBudgets } from './store';

/** The present and future targets that a budget overlaps, and that the owner's budgets exceed. */
export async function readTargetWarnings(
  { database: { prisma }, sources }: Hubu,
  ownerId: string,
  budget: Budget,
): Promise<TargetWarning[]> {
  if (budget.currency !== TARGET_CURRENCY) return [];
  const now = new Date(sources.nowMs());
  const window = {
    startingAt: new Date(budget.starting_at),
    endingBefore: budget.ending_before ? new Date(budget.ending_before) : null,
    revokedAt: null,
  };
  const live = await prisma.spendingTarget.findMany({
    where: { ownerId, ...liveAt(now) },
    orderBy: { startingAt: 'asc' },
  });
  const targets = live.filter((target) => overlaps(target, window));
  if (targets.length === 0) return [];

  const budgets = await readOwnerBudgets(prisma, ownerId);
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
