import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { tables, type Budget, type PrismaClient, type SpendingTarget } from '../generated';

export const targetById = lookup(tables.spendingTarget, 'id');
const targetsOfOwner = lookup(tables.spendingTarget, 'ownerId');
const budgetsOfOwner = lookup(tables.budget, 'ownerId');

export function loadTargets(books: Books): Promise<SpendingTarget[]> {
  return books.findAll(targetsOfOwner, books.owner.id);
}

/** A live list, so it gains a budget that the command goes on to create. */
export function loadOwnerBudgets(books: Books): Promise<Budget[]> {
  return books.findAll(budgetsOfOwner, books.owner.id);
}

export function readOwnerBudgets(prisma: PrismaClient, ownerId: string): Promise<Budget[]> {
  return prisma.budget.findMany({ where: { ownerId, revokedAt: null } });
}

/** Neither revoked nor expired. */
export function liveAt(now: Date): {
  revokedAt: null;
  OR: { endingBefore: { gt: Date } | null }[];
} {
  return { revokedAt: null, OR: [{ endingBefore: null }, { endingBefore: { gt: now } }] };
}
