import { Refusal } from '@hubu/contracts';
import type { HubuOutput, PoolMemberInput } from '@hubu/contracts/hubu';
import { loadAgent } from '../agents/store';
import { command, type Command } from '../books/command';
import { joinIds, splitIds } from '../books/id-lists';
import { refuse } from '../books/refusals';
import { loadPresentFunds } from '../budgets/store';
import { tables } from '../generated';
import { loadPool, loadPooledAgents } from './store';
import { poolView } from './views';

const MAX_POOLS_OF_AGENT = 8;

/** Affects new holds only: one already made stays with the pools that it was taken from. */
export function setMember(
  input: PoolMemberInput,
  isMember: boolean,
): Command<HubuOutput<'addPoolMember'>> {
  return command({
    lane: 'administer',
    async load(books) {
      const pool = await loadPool(books, input.pool_id);
      if (pool instanceof Refusal) return pool;
      const agent = await loadAgent(books, input.agent_id);
      if (agent instanceof Refusal) return agent;
      const agents = new Set([...(await loadPooledAgents(books)), agent]);
      return { funds: await loadPresentFunds(books, pool), agent, agents };
    },
    decide(books, { funds, agent, agents }) {
      const others = splitIds(agent.poolIds).filter((id) => id !== input.pool_id);
      if (isMember && others.length >= MAX_POOLS_OF_AGENT) {
        return refuse(
          'invalid_request',
          `agent_id: is in ${MAX_POOLS_OF_AGENT} pools, the most allowed; nest the pools instead`,
        );
      }
      const poolIds = joinIds(isMember ? [...others, input.pool_id] : others);
      books.update(tables.agent, agent, { poolIds });
      return { pool: poolView(funds, [...agents], books.now) };
    },
  });
}
