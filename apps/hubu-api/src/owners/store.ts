import type { Reader } from '@hubu/database';
import { lookup } from '../books/lookup';
import { present } from '../books/present';
import { tables, type Owner, type PrismaClient } from '../generated';
import type { PrismaRange } from '../paging';

export const ownerByUsername = lookup(tables.owner, 'username');

export async function findOwner(reader: Reader, id: string): Promise<Owner | undefined> {
  return (await reader.find(tables.owner, ['id'], [[id]]))[0];
}

/** For an id that came from a credential or a row. Owners are never deleted. */
export async function readOwner(reader: Reader, id: string): Promise<Owner> {
  return present(await findOwner(reader, id));
}

/** Newest first; with an id, only that one. */
export function readOwners(
  prisma: PrismaClient,
  id: string | undefined,
  range: PrismaRange,
): Promise<Owner[]> {
  return prisma.owner.findMany({
    where: { id },
    orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
    ...range,
  });
}
