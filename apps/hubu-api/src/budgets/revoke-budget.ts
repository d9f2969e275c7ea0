import type { HubuOutput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables } from '../generated';
import { loadBudget } from './store';
import { budgetView } from './views';

/** Stops new holds. Those already made can still be claimed and finalized. */
export function revokeBudget(
  caller: Caller,
  budgetId: string,
): Command<HubuOutput<'revokeBudget'>> {
  return command({
    lane: 'administer',
    load: (books) => loadBudget(books, budgetId),
    decide(books, funds) {
      if (funds.budget.poolName) {
        return refuse('invalid_request', 'budget_id: names a pool; freeze or delete it instead');
      }
      if (funds.budget.revokedAt) {
        return refuse('budget_revoked', 'the budget is already revoked; nothing more is needed');
      }
      books.update(tables.budget, funds.budget, { revokedAt: books.now, revokedBy: caller.actor });
      return { budget: budgetView(funds, books.now) };
    },
  });
}
