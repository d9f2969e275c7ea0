import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Books } from '../books/books';
import { notFound } from '../books/refusals';
import { budgetById } from '../budgets/store';
import { tables, type Agent, type Budget } from '../generated';

const LIVE_POOLS = 'WHERE "ownerId" = ? AND "poolName" IS NOT NULL AND "revokedAt" IS NULL';
const POOLED_AGENTS = 'WHERE "ownerId" = ? AND "poolIds" IS NOT NULL ORDER BY "sequence"';

export async function loadPool(
  books: Books,
  id: string,
  field?: string,
): Promise<Budget | HubuRefusal> {
  const pool = await books.findOwn(budgetById, id);
  return pool?.poolName && !pool.revokedAt ? pool : notFound('pool', field);
}

export function loadPools(books: Books): Promise<Budget[]> {
  return books.select(tables.budget, LIVE_POOLS, [books.owner.id]);
}

export function loadPooledAgents(books: Books): Promise<Agent[]> {
  return books.select(tables.agent, POOLED_AGENTS, [books.owner.id]);
}

export function readPools(
  reader: Reader,
  ownerId: string,
  beforeSequence: bigint,
  take: number,
): Promise<Budget[]> {
  const clauses = `${LIVE_POOLS} AND "sequence" < ? ORDER BY "sequence" DESC LIMIT ?`;
  return reader.select(tables.budget, clauses, [ownerId, beforeSequence, take]);
}

export function readPooledAgents(reader: Reader, ownerId: string): Promise<Agent[]> {
  return reader.select(tables.agent, POOLED_AGENTS, [ownerId]);
}
