import type { PrismaClient } from '../generated';

/** Changes nothing, but locks the hub's row: changes to the hub take turns on every replica. */
export async function lockHub(prisma: PrismaClient, hubId: string): Promise<void> {
  await prisma.$executeRaw`UPDATE "Hub" SET "displayName" = "displayName" WHERE "id" = ${hubId}`;
}
