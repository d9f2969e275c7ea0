import type { Books } from '../books/books';
import { tables, type Freeze, type PrismaClient } from '../generated';

export function loadFreezesInForce(books: Books): Promise<Freeze[]> {
  return books.select(
    tables.freeze,
    'WHERE "ownerId" = ? AND "liftedAt" IS NULL ORDER BY "sequence" DESC',
    [books.owner.id],
  );
}

export function readFreezes(
  prisma: PrismaClient,
  { ownerId, all }: { ownerId: string; all: boolean },
  beforeSequence: bigint,
  take: number,
): Promise<Freeze[]> {
  return prisma.freeze.findMany({
    where: { ownerId, sequence: { lt: beforeSequence }, liftedAt: all ? undefined : null },
    orderBy: { sequence: 'desc' },
    take,
  });
}
