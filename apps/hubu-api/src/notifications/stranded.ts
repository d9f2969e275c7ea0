import type { Driver } from '@hubu/database';
import { strandedAfter } from '@hubu/service';

const WAITS = [
  ['Notification', 'dueAt'],
  ['Webhook', 'pausedUntil'],
];

/** Ends the waits and pauses that a clock, since put right, left to run until a distant day. */
export async function wakeStranded(database: Driver, now: Date): Promise<void> {
  const latest = strandedAfter(now);
  for (const [table, column] of WAITS) {
    const stranded = `WHERE "${column}" > ?`;
    const any = `SELECT "id" FROM "${table}" ${stranded} LIMIT 1`;
    if ((await database.reader.query(any, [latest])).length === 0) continue;
    await database.transact((transaction) =>
      transaction.execute(`UPDATE "${table}" SET "${column}" = ? ${stranded}`, [now, latest]),
    );
  }
}
