import type { Pool } from '@hubu/contracts/hubu';
import { splitIds } from '../books/id-lists';
import { present } from '../books/present';
import type { Funds } from '../budgets/funds';
import { budgetView } from '../budgets/views';
import type { Agent } from '../generated';

/** `agents` may include those of other pools. */
export function poolView(funds: Funds, agents: readonly Agent[], now: Date): Pool {
  const { id, poolName, ancestorIds } = funds.budget;
  const { agent_id, ...budget } = budgetView(funds, now);
  return {
    pool_id: id,
    name: present(poolName),
    parent_id: splitIds(ancestorIds)[0] ?? null,
    agent_ids: agents.filter(({ poolIds }) => poolIds?.includes(id)).map((agent) => agent.id),
    ...budget,
  };
}
