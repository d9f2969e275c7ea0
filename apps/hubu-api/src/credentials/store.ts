import type { HubuInput } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { tables, type Credential, type PrismaClient } from '../generated';

export const credentialById = lookup(tables.credential, 'id');

/** Whoever's it is: one that spans owners is stored under any of them. */
export async function loadCredential(books: Books, id: string): Promise<Credential | undefined> {
  return (await books.findAll(credentialById, id))[0];
}

export async function findCredential(reader: Reader, id: string): Promise<Credential | undefined> {
  return (await reader.find(tables.credential, ['id'], [[id]]))[0];
}

/** Those that the caller administers. */
export function readCredentials(
  prisma: PrismaClient,
  caller: Caller,
  input: HubuInput<'listCredentials'>,
  before: bigint,
  take: number,
): Promise<Credential[]> {
  return prisma.credential.findMany({
    where: {
      ownerId: caller.ownerId,
      agentId: input.agent_id,
      name: input.name,
      createdBy: { contains: input.issued_with },
      sequence: { lt: before },
      kind: { not: 'installation' },
      allOwners: caller.isInstallation ? undefined : false,
      revokedAt: input.all ? undefined : null,
    },
    orderBy: { sequence: 'desc' },
    take,
  });
}
