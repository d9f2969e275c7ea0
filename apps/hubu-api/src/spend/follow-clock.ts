import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { carryForward, loadRewoundBudgets, rewindBudgets } from '../budgets/clock-steps';
import { approvalLimitId } from '../budgets/funds';
import { loadFunds } from '../budgets/store';
import { tables, type Authorization } from '../generated';
import { approvedBalanceId, isApprovalOfCalls } from './states';
import { loadRunning } from './store';

export function followClock(leftAt: Date, clock: Date): Command<void> {
  return clock < leftAt ? rewind(leftAt) : carryForward(leftAt);
}

/**
 * Takes an owner's time back from `leftAt` to the clock's. History keeps its dates, and what has
 * lapsed stays lapsed, since its funds may have been spent again.
 */
function rewind(leftAt: Date): Command<void> {
  return command({
    lane: 'administer',
    async load(books) {
      const [running, budgets] = await Promise.all([loadRunning(books), loadRewoundBudgets(books)]);
      await Promise.all(running.map((each) => loadFunds(books, approvedBalanceId(each))));
      return { running, budgets };
    },
    decide(books, { running, budgets }) {
      const { owner, now } = books;
      books.insert(tables.rewind, {
        ownerId: owner.id,
        sequence: books.nextSequence(),
        postingCount: owner.postingCount,
        leftAt,
        resumedAt: now,
      });
      rewindBudgets(books, budgets);
      for (const each of running) keepTimeLeft(books, each, Number(leftAt) - Number(now));
    },
  });
}

/** A lifetime that began in the time that is taken back would otherwise last until that came again. */
function keepTimeLeft(books: Books, authorization: Authorization, stepMs: number): void {
  const { state, claimedAt, resolvedAt, createdAt } = authorization;
  if ((claimedAt ?? resolvedAt ?? createdAt) <= books.now) return;
  const earlier = (time: Date | null): Date => new Date(present(time).getTime() - stepMs);

  const dueAt = earlier(authorization.dueAt);
  const unclaimed = state === 'needs_approval' ? 'approvalExpiresAt' : 'expiresAt';
  const end = state === 'claimed' ? 'claimExpiresAt' : unclaimed;
  books.update(tables.authorization, authorization, { dueAt, [end]: dueAt });
  if (isApprovalOfCalls(authorization)) {
    const limit = books.get(tables.budget, approvalLimitId(authorization.id));
    books.update(tables.budget, limit, {
      startingAt: earlier(limit.startingAt),
      endingBefore: dueAt,
    });
  }
}
