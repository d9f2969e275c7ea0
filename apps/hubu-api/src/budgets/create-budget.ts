import { Refusal } from '@hubu/contracts';
import { type Budget as BudgetView, type CreateBudgetInput } from '@hubu/contracts/hubu';
import { DEFAULT_CURRENCY } from '@hubu/money';
import type { Caller } from '../access/caller';
import { loadAgent } from '../agents/store';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { budgetsOfAgent } from './store';
import { openBudget } from './versions';
import { budgetView } from './views';
import { overlaps, requestedWindow } from './window';

export function createBudget(
  caller: Caller,
  input: CreateBudgetInput,
): Command<{ budget: BudgetView }> {
  return command({
    lane: 'administer',
    async load(books) {
      const agent = await loadAgent(books, input.agent_id);
      if (agent instanceof Refusal) return agent;
      return { agent, others: await books.findAll(budgetsOfAgent, agent.id) };
    },
    decide(books, { agent, others }) {
      const currency = input.currency ?? DEFAULT_CURRENCY;
      const window = requestedWindow(input, books.now);
      if (window instanceof Refusal) return window;
      const clash = others.find((other) => other.currency === currency && overlaps(other, window));
      if (clash) {
        return refuse(
          'budget_overlap',
          `the window overlaps that of budget ${clash.id}; update or revoke that one, ` +
            'or choose another window',
          { budget_id: clash.id },
        );
      }

      const holder = { agentId: agent.id, poolName: null, ancestorIds: null };
      const funds = openBudget(books, caller, input, { ...holder, ...window, currency });
      return { budget: budgetView(funds, books.now) };
    },
  });
}
