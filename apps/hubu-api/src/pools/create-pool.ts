import { Refusal } from '@hubu/contracts';
import type { CreatePoolInput, HubuOutput } from '@hubu/contracts/hubu';
import { DEFAULT_CURRENCY } from '@hubu/money';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { joinIds, splitIds } from '../books/id-lists';
import { refuse } from '../books/refusals';
import { openBudget } from '../budgets/versions';
import { loadPool, loadPools } from './store';
import { poolView } from './views';

const MAX_DEPTH = 8;

export function createPool(
  caller: Caller,
  input: CreatePoolInput,
): Command<HubuOutput<'createPool'>> {
  return command({
    lane: 'administer',
    async load(books) {
      const parent = input.parent_id ? await loadPool(books, input.parent_id, 'parent_id') : null;
      return parent instanceof Refusal ? parent : { parent, others: await loadPools(books) };
    },
    decide(books, { parent, others }) {
      const namesake = others.find(({ poolName }) => isSameName(poolName, input.name));
      if (namesake) {
        const message = `name: pool ${namesake.id} has this name; update that one, or choose another`;
        return refuse('pool_name_taken', message, { pool_id: namesake.id });
      }
      const currency = input.currency ?? parent?.currency ?? DEFAULT_CURRENCY;
      if (parent && parent.currency !== currency) {
        return refuse('invalid_request', `currency: must be the parent's, ${parent.currency}`);
      }
      const ancestors = parent ? [parent.id, ...splitIds(parent.ancestorIds)] : [];
      if (ancestors.length >= MAX_DEPTH) {
        return refuse('invalid_request', `parent_id: pools nest ${MAX_DEPTH} deep at most`);
      }

      const funds = openBudget(books, caller, input, {
        agentId: null,
        poolName: input.name,
        ancestorIds: joinIds(ancestors),
        currency,
        startingAt: books.now,
        endingBefore: null,
        revokedAt: null,
      });
      return { pool: poolView(funds, [], books.now) };
    },
  });
}

function isSameName(left: string | null, right: string): boolean {
  return left?.normalize().toLowerCase() === right.normalize().toLowerCase();
}
