import { Refusal } from '@hubu/contracts';
import type { Budget, TargetWarning } from '@hubu/contracts/hubu';
import type { HandlersFor, Hubu } from '../hubu';
import { createBudget } from './create-budget';
import { listPeriods } from './list-periods';
import { listBudgets, readBudgetHistory } from './read-budgets';
import { revokeBudget } from './revoke-budget';
import { topUp } from './top-up';
import { updateBudget } from './update-budget';

/** The advisory targets that the owner's budgets exceed, within this budget's window. */
export type WarnOfTargets = (ownerId: string, budget: Budget) => Promise<TargetWarning[]>;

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
    async createBudget(input, caller) {
      const budget = await writer.run(caller, createBudget(caller, input));
      if (budget instanceof Refusal) return budget;
      return { budget, spending_target_warnings: await warnOfTargets(caller.ownerId, budget) };
    },
    async updateBudget(input, caller) {
      const updated = await writer.run(caller, updateBudget(caller, input));
      if (updated instanceof Refusal) return updated;
      const warnings = await warnOfTargets(caller.ownerId, updated.current_budget);
      return { ...updated, spending_target_warnings: warnings };
    },
    revokeBudget: (input, caller) => writer.run(caller, revokeBudget(caller, input.budget_id)),
    topUpBudget: (input, caller) => writer.run(caller, topUp(caller, input)),
    listBudgetPeriods: (input, caller) => listPeriods(hubu, caller, input),
    listBudgets: (input, caller) => listBudgets(hubu, caller, input),
    getBudgetHistory: (input, caller) => readBudgetHistory(hubu, caller, input),
  };
}
