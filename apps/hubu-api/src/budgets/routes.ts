import type { HandlersFor, Hubu } from '../hubu';
import { createBudget } from './create-budget';
import { listPeriods } from './list-periods';
import { listBudgets, readBudgetHistory } from './read-budgets';
import { revokeBudget } from './revoke-budget';
import { topUp } from './top-up';
import { updateBudget } from './update-budget';
import { withWarnings, type WarnOfTargets } from './with-warnings';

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

  return {
    createBudget: (input, caller) =>
      writer.run(
        caller,
        withWarnings(warnOfTargets, createBudget(caller, input), ({ budget }) => budget),
      ),
    updateBudget: (input, caller) =>
      writer.run(
        caller,
        withWarnings(
          warnOfTargets,
          updateBudget(caller, input),
          ({ current_budget }) => current_budget,
        ),
      ),
    revokeBudget: (input, caller) => writer.run(caller, revokeBudget(caller, input.budget_id)),
    topUpBudget: (input, caller) => writer.run(caller, topUp(caller, input)),
    listBudgetPeriods: (input, caller) => listPeriods(hubu, caller, input),
    listBudgets: (input, caller) => listBudgets(hubu, caller, input),
    getBudgetHistory: (input, caller) => readBudgetHistory(hubu, caller, input),
  };
}
