import type { Driver } from '@hubu/database';
import { strandedAfter } from '@hubu/service';

/** Makes due the notices that a clock, since put right, left waiting for a distant day. */
export async function wakeStranded(database: Driver, now: Date): Promise<void> {
  const latest = strandedAfter(now);
  const any = 'SELECT "id" FROM "Notification" WHERE "dueAt" > ? LIMIT 1';
  if ((await database.reader.query(any, [latest])).length === 0) return;
  await database.transact((transaction) =>
    transaction.execute('UPDATE "Notification" SET "dueAt" = ? WHERE "dueAt" > ?', [now, latest]),
  );
}
