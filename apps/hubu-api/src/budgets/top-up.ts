import { Refusal } from '@hubu/contracts';
import { requestedUnits, type HubuOutput, type TopUpInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables } from '../generated';
import { loadBudget, topUpByKey } from './store';
import { appendVersion, refuseEnded, refuseUncountable } from './versions';
import { budgetView } from './views';

/** Raises the present period only. A fixed window has no other, so there it is a new version. */
export function topUp(caller: Caller, input: TopUpInput): Command<HubuOutput<'topUpBudget'>> {
  const amountUnits = requestedUnits(input);
  const why = { reason: input.reason ?? null, actor: caller.actor };

  return command({
    lane: 'administer',
    async load(books) {
      const funds = await loadBudget(books, input.budget_id);
      if (funds instanceof Refusal) return funds;
      return { funds, earlier: await books.findOwn(topUpByKey, funds.budget.id, input.top_up_key) };
    },
    decide(books, { funds, earlier }) {
      if (earlier) {
        return earlier.amountUnits === amountUnits
          ? { budget: budgetView(funds, books.now), idempotent_replay: true }
          : refuse('top_up_conflict', 'top_up_key: was used for another amount; use a new one');
      }
      const { budget, balance } = funds;
      const limitUnits = balance.baseUnits + balance.topUpUnits + amountUnits;
      const refusal = refuseEnded(budget, books.now) ?? refuseUncountable(limitUnits);
      if (refusal) return refusal;

      if (budget.every) {
        books.update(tables.balance, balance, { topUpUnits: balance.topUpUnits + amountUnits });
      } else {
        appendVersion(books, funds, { limitUnits, ...why });
      }
      books.insert(tables.topUp, {
        budgetId: budget.id,
        key: input.top_up_key,
        ownerId: budget.ownerId,
        balanceId: balance.id,
        amountUnits,
        ...why,
        createdAt: books.now,
      });
      return { budget: budgetView(funds, books.now), idempotent_replay: false };
    },
  });
}
