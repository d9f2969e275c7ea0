import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { notFound } from '../books/refusals';
import { tables, type Agent, type AgentRevision, type PrismaClient } from '../generated';
import type { PrismaRange } from '../paging';

export const agentById = lookup(tables.agent, 'id');
export const revisionByNumber = lookup(tables.agentRevision, 'agentId', 'revision');
export const revisionsByName = lookup(tables.agentRevision, 'ownerId', 'nameKey');
export const revisionsByFingerprint = lookup(tables.agentRevision, 'ownerId', 'fingerprint');
export const versionByFingerprint = lookup(tables.agentVersion, 'agentId', 'fingerprint');
const agentByAccount = lookup(tables.agent, 'accountId');

function reached(caller: Caller, agent: Agent | undefined): Agent | undefined {
  return agent && caller.reaches({ ownerId: agent.ownerId, agentId: agent.id }) ? agent : undefined;
}

export async function loadAgent(books: Books, agentId: string): Promise<Agent | HubuRefusal> {
  return (await books.findOwn(agentById, agentId)) ?? notFound('agent');
}

export async function loadAccountHolder(
  books: Books,
  caller: Caller,
  accountId: string,
): Promise<Agent | HubuRefusal> {
  return reached(caller, await books.findOwn(agentByAccount, accountId)) ?? notFound('account');
}

export async function findAgent(reader: Reader, id: string): Promise<Agent | undefined> {
  return (await reader.find(tables.agent, ['id'], [[id]]))[0];
}

export async function readAgent(
  reader: Reader,
  caller: Caller,
  id: string,
): Promise<Agent | HubuRefusal> {
  return reached(caller, await findAgent(reader, id)) ?? notFound('agent');
}

export async function readAccountHolder(
  reader: Reader,
  caller: Caller,
  accountId: string,
): Promise<Agent | HubuRefusal> {
  const [agent] = await reader.find(tables.agent, ['accountId'], [[accountId]]);
  return reached(caller, agent) ?? notFound('account');
}

/** Newest first: an owner's agents or else everyone's, as far as each list in `among` has them. */
export function readAgents(
  prisma: PrismaClient,
  { ownerId, among }: { ownerId: string | undefined; among: readonly string[][] },
  range: PrismaRange,
): Promise<Agent[]> {
  return prisma.agent.findMany({
    where: { ownerId, AND: among.map((ids) => ({ id: { in: ids } })) },
    orderBy: ownerId
      ? { sequence: 'desc' }
      : [{ createdAt: 'desc' }, { sequence: 'desc' }, { id: 'desc' }],
    ...range,
  });
}

/** The ids of the agents that have this name, or once had it. */
export async function readEverNamed(
  prisma: PrismaClient,
  ownerId: string | undefined,
  nameKey: string,
): Promise<string[]> {
  const revisions = await prisma.agentRevision.findMany({ where: { ownerId, nameKey } });
  return revisions.map(({ agentId }) => agentId);
}

/** Revisions never change, so those up to the agent's own are one consistent state. */
export function readRevisions(reader: Reader, agent: Agent): Promise<AgentRevision[]> {
  return reader.select(
    tables.agentRevision,
    'WHERE "agentId" = ? AND "revision" <= ? ORDER BY "revision"',
    [agent.id, agent.revision],
  );
}
