import type { Undelivered } from '@hubu/contracts';
import { quote, type Reader, type Table } from '@hubu/database';
import type { Attempt } from './attempt';
import { NOBODY } from './journal';

/** An outcome that is younger is only on its way. */
const OVERDUE_MS = 5000;

/** The outcomes that Hubu should have had by now, whichever replica holds them. */
export async function countUndelivered(
  reader: Reader,
  tables: readonly Table<Attempt>[],
): Promise<Undelivered> {
  const counts = { waiting: 0, unknown_to_hubu: 0 };
  for (const table of tables) {
    const drivers = await reader.query<{ driverId: string; count: bigint }>(
      `SELECT "driverId", count(*) AS "count" FROM ${quote(table.name)}
       WHERE "driverId" IS NOT NULL AND "owed" IS NOT NULL
         AND coalesce("answeredAt", "createdAt") < ? GROUP BY "driverId"`,
      [new Date(Date.now() - OVERDUE_MS)],
    );
    for (const { driverId, count } of drivers) {
      counts[driverId === NOBODY ? 'unknown_to_hubu' : 'waiting'] += Number(count);
    }
  }
  return counts;
}
