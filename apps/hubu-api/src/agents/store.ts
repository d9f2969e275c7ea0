import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { notFound } from '../books/refusals';
import { tables, type Agent, type PrismaClient } from '../generated';

export const agentById = lookup(tables.agent, 'id');
const agentByAccount = lookup(tables.agent, 'accountId');

function reached(caller: Caller, agent: Agent | null | undefined): Agent | undefined {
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

export async function readAgent(
  prisma: PrismaClient,
  caller: Caller,
  id: string,
): Promise<Agent | HubuRefusal> {
  return reached(caller, await prisma.agent.findUnique({ where: { id } })) ?? notFound('agent');
}
