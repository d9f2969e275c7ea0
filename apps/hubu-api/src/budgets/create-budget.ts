import { Refusal } from '@hubu/contracts';
import {
  requestedUnits,
  type Budget as BudgetView,
  type CreateBudgetInput,
} from '@hubu/contracts/hubu';
import { DEFAULT_CURRENCY } from '@hubu/money';
import type { Caller } from '../access/caller';
import { loadAgent } from '../agents/store';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables } from '../generated';
import { balanceIdOf } from './funds';
import { budgetsOfAgent } from './store';
import { budgetView } from './views';
import { overlaps, requestedWindow } from './window';

export function createBudget(caller: Caller, input: CreateBudgetInput): Command<BudgetView> {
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

      const ownerId = books.owner.id;
      const budget = books.insert(tables.budget, {
        id: books.newId('bgt'),
        ownerId,
        sequence: books.nextSequence(),
        agentId: agent.id,
        currency,
        ...window,
        revokedBy: null,
        versionId: books.newId('bgv'),
        revision: 1,
        limitUnits: requestedUnits(input),
      });
      books.insert(tables.budgetVersion, {
        id: budget.versionId,
        ownerId,
        budgetId: budget.id,
        revision: budget.revision,
        predecessorId: null,
        limitUnits: budget.limitUnits,
        reason: null,
        actor: caller.actor,
        createdAt: books.now,
      });
      const balance = books.insert(tables.balance, {
        id: balanceIdOf(budget.id),
        ownerId,
        budgetId: budget.id,
        consumedUnits: 0n,
        frozenUnits: 0n,
        openHolds: 0,
      });
      return budgetView({ budget, balance }, books.now);
    },
  });
}
