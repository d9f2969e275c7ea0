import { Refusal } from '@hubu/contracts';
import type { Budget, TargetWarning } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import type { Command } from '../books/command';
import type { HandlersFor, Hubu } from '../hubu';
import { createBudget } from './create-budget';
import { listPeriods } from './list-periods';
import { listBudgets, readBudgetHistory } from './read-budgets';
import { revokeBudget } from './revoke-budget';
import { topUp } from './top-up';
import { updateBudget } from './update-budget';

/** The advisory targets that the owner's budgets exceed, within this budget's window. */
type Warn = (changed: Budget) => TargetWarning[];
export type WarnOfTargets = (books: Books) => Promise<Warn>;

export function budgetHandlers(
  hubu: Hubu,
  warnOfTargets: WarnOfTargets,
): HandlersFor<
  | 'createBudget'
  | 'updateBudget'
  | 'revokeBudget'
  | 'listBudgets'
  | 'getBudgetHistory'
  | 'topUpBudget'
  | 'listBudgetPeriods'
> {
  const { writer } = hubu;

  /** In the same transaction, so that nothing can fail once the change is durable. */
  const warned = <Result>(
    change: Command<Result>,
    budgetOf: (result: Result) => Budget,
  ): Command<Result & { spending_target_warnings: TargetWarning[] }> => ({
    lane: change.lane,
    async load(books) {
      const loaded = await change.load(books);
      return loaded instanceof Refusal ? loaded : { loaded, warn: await warnOfTargets(books) };
    },
    decide(books, { loaded, warn }: { loaded: unknown; warn: Warn }) {
      const result = change.decide(books, loaded);
      if (result instanceof Refusal) return result;
      return { ...result, spending_target_warnings: warn(budgetOf(result)) };
    },
  });

  return {
    createBudget: (input, caller) =>
      writer.run(
        caller,
        warned(createBudget(caller, input), ({ budget }) => budget),
      ),
    updateBudget: (input, caller) =>
      writer.run(
        caller,
        warned(updateBudget(caller, input), ({ current_budget }) => current_budget),
      ),
    revokeBudget: (input, caller) => writer.run(caller, revokeBudget(caller, input.budget_id)),
    topUpBudget: (input, caller) => writer.run(caller, topUp(caller, input)),
    listBudgetPeriods: (input, caller) => listPeriods(hubu, caller, input),
    listBudgets: (input, caller) => listBudgets(hubu, caller, input),
    getBudgetHistory: (input, caller) => readBudgetHistory(hubu, caller, input),
  };
}
