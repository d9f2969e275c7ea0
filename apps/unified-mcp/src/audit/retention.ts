import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Surroundings } from '../parts';
import { oldestKeptId } from './read-audit';

/** Every call waits for a commit, so none may be held up by a long one. */
const ROWS_PER_COMMIT = 2000;

const DELETE_OLDEST = `
  DELETE FROM "AuditRow" WHERE "hubId" = ? AND "id" IN (
    SELECT "id" FROM "AuditRow" WHERE "hubId" = ? AND "id" < ? ORDER BY "id" LIMIT ${ROWS_PER_COMMIT})`;

export async function deleteOldAuditRows(parts: Surroundings, signal: AbortSignal): Promise<void> {
  const { database } = parts;
  const kept = oldestKeptId(parts);
  for (const { id } of await database.prisma.hub.findMany({ select: { id: true } })) {
    let deleted = ROWS_PER_COMMIT;
    while (deleted === ROWS_PER_COMMIT && !signal.aborted) {
      deleted = await database.transact((rows) => rows.execute(DELETE_OLDEST, [id, id, kept]));
      await nextTurn();
    }
  }
}
