import { repeat } from '@hubu/service';
import type { Surroundings } from './parts';

const PAUSE_MS = 3_600_000;
const PARKED_CALL_RETENTION_MS = 30 * 86_400_000;

/** Deletes what has expired. Readers check the time themselves, so this only frees space. */
export function startSweeping({ database, logger }: Surroundings): () => Promise<void> {
  return repeat({ name: 'deleting what has expired', pauseMs: PAUSE_MS, logger }, () =>
    database.write(async (prisma) => {
      const now = new Date();
      const longAgo = new Date(now.getTime() - PARKED_CALL_RETENTION_MS);
      await prisma.signIn.deleteMany({ where: { expiresAt: { lt: now } } });
      await prisma.signInLink.deleteMany({ where: { expiresAt: { lt: now } } });
      await prisma.mcpSessionNote.deleteMany({ where: { expiresAt: { lt: now } } });
      await prisma.parkedCall.deleteMany({ where: { expiresAt: { lt: longAgo } } });
    }),
  );
}
