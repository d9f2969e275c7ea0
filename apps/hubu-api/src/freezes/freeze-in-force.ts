import { RESTORE } from '@hubu/contracts/hubu';
import { agentById } from '../agents/store';
import type { Books } from '../books/books';
import { splitIds } from '../books/id-lists';
import { present } from '../books/present';
import { loadPoolsAbove } from '../budgets/store';
import type { Agent, Budget, Owner } from '../generated';

export const FROZEN_BY_RESTORE =
  'all spending is frozen after a restore from a backup; the operator has to book the gap and ' +
  'review credentials';

/** Says which freeze stops this agent, if any does. It reads nothing while none is in force. */
export async function loadFreeze(books: Books, agentId: string): Promise<string | undefined> {
  if (!books.owner.frozenIds) return undefined;
  const agent = present(await books.findOwn(agentById, agentId));
  return describeFreeze(books.owner, agent, await loadPoolsAbove(books, agent));
}

export function describeFreeze(
  owner: Owner,
  agent: Pick<Agent, 'id'>,
  poolsAbove: readonly Budget[],
): string | undefined {
  const frozenIds = splitIds(owner.frozenIds);
  if (frozenIds.includes(RESTORE)) return FROZEN_BY_RESTORE;
  const pool = poolsAbove.find(({ id }) => frozenIds.includes(id));
  const what =
    (frozenIds.includes(owner.id) && 'all spending') ||
    (frozenIds.includes(agent.id) && "this agent's spending") ||
    (pool && `spending from pool ${pool.poolName}`);
  return what && `${what} is frozen; a person has to lift the freeze`;
}
