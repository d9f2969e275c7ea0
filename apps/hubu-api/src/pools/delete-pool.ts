import { Refusal } from '@hubu/contracts';
import type { HubuOutput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { loadPresentFunds } from '../budgets/store';
import { tables } from '../generated';
import { loadPool, loadPooledAgents, loadPools } from './store';
import { poolView } from './views';

/** Only an empty pool, so that deleting one never lifts a limit unseen. Its history stays. */
export function deletePool(caller: Caller, id: string): Command<HubuOutput<'deletePool'>> {
  return command({
    lane: 'administer',
    async load(books) {
      const pool = await loadPool(books, id);
      if (pool instanceof Refusal) return pool;
      const [funds, pools, agents] = await Promise.all([
        loadPresentFunds(books, pool),
        loadPools(books),
        loadPooledAgents(books),
      ]);
      return { funds, pools, agents };
    },
    decide(books, { funds, pools, agents }) {
      const problem =
        (agents.some(({ poolIds }) => poolIds?.includes(id)) && 'has agents; remove them') ||
        (pools.some(({ ancestorIds }) => ancestorIds?.includes(id)) && 'has pools; delete them') ||
        (books.owner.frozenIds?.includes(id) && 'is frozen; unfreeze it');
      if (problem) return refuse('pool_in_use', `the pool ${problem} first`);

      books.update(tables.budget, funds.budget, { revokedAt: books.now, revokedBy: caller.actor });
      return { pool: poolView(funds, [], books.now) };
    },
  });
}
