import { RESTORE, type Recovery } from '@hubu/contracts/hubu';
import type { PrismaClient } from '../generated';
import { GAP_STARTS } from './mark-restored';

export async function readRecovery(prisma: PrismaClient): Promise<Recovery> {
  const freezes = await prisma.freeze.findMany({
    where: { subjectId: RESTORE, liftedAt: null },
    orderBy: { ownerId: 'asc' },
  });
  const owners: Recovery['owners'] = [];
  for (const { ownerId, reason, frozenAt } of freezes) {
    const [owner, inDoubt, credentials] = await Promise.all([
      prisma.owner.findUniqueOrThrow({ where: { id: ownerId } }),
      prisma.authorization.count({ where: { ownerId, state: 'reconciliation_required' } }),
      prisma.credential.findMany({
        where: { ownerId, revokedAt: null, kind: { not: 'installation' } },
        orderBy: { sequence: 'asc' },
      }),
    ]);
    owners.push({
      owner_id: ownerId,
      display_name: owner.displayName,
      gap_starts_at: String(reason).slice(GAP_STARTS.length),
      restored_at: frozenAt.toISOString(),
      claims_in_doubt: inDoubt,
      credentials: credentials.map(({ id, kind, name, agentId, executorId, person }) => ({
        credential_id: id,
        kind,
        name,
        holder: agentId ?? executorId ?? person,
      })),
    });
  }
  return { owners };
}
