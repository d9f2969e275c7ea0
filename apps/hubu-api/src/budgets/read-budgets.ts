import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { readAgent } from '../agents/store';
import { present } from '../books/present';
import type { Budget, BudgetVersion } from '../generated';
import { readSnapshot, type Hubu } from '../hubu';
import { readPage } from '../paging';
import { readBudget, readBudgets, readPresentFunds, readVersions } from './store';
import { budgetView, versionView } from './views';

export async function listBudgets(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listBudgets'>,
): Promise<HubuOutput<'listBudgets'> | HubuRefusal> {
  const named = input.agent_id && (await readAgent(hubu.database.reader, caller, input.agent_id));
  if (named instanceof Refusal) return named;
  const { ownerId } = caller;
  const filters = { agentId: input.agent_id ?? caller.agentId, all: input.all ?? false };

  return readSnapshot(hubu, async ({ reader, now }) => {
    const page = await readPage<Budget>(hubu.cursors, input, {
      owner: ownerId,
      kind: 'budgets',
      filters,
      positionOf: ({ sequence }) => sequence,
      fetch: (before, take) => readBudgets(reader, { ownerId, ...filters, now }, before, take),
    });
    if (page instanceof Refusal) return page;

    const funds = await readPresentFunds(reader, ownerId, page.rows, now);
    return {
      budgets: funds.map((each) => budgetView(each, now)),
      next_cursor: page.next_cursor,
    };
  });
}

export function readBudgetHistory(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'getBudgetHistory'>,
): Promise<HubuOutput<'getBudgetHistory'> | HubuRefusal> {
  return readSnapshot(hubu, async ({ reader, now }) => {
    const budget = await readBudget(reader, caller, input.budget_id);
    if (budget instanceof Refusal) return budget;
    const [funds] = await readPresentFunds(reader, budget.ownerId, [budget], now);

    const page = await readPage<BudgetVersion>(hubu.cursors, input, {
      owner: caller.ownerId,
      kind: 'budget-versions',
      filters: { budgetId: input.budget_id },
      oldestFirst: true,
      positionOf: ({ revision }) => revision,
      fetch: (after, take) => readVersions(reader, input.budget_id, after, take),
    });
    if (page instanceof Refusal) return page;
    return {
      current_budget: budgetView(present(funds), now),
      versions: page.rows.map((version) => versionView(version, budget.currency)),
      next_cursor: page.next_cursor,
    };
  });
}
