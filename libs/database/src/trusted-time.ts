import type { Driver } from './database';
import type { Table } from './table';

/** A service's one row about its clock. */
interface ClockReading {
  id: string;
  trustedAt: Date;
  /** When a leap from `trustedAt` was seen, if it has not yet stood for long enough. */
  doubtedAt: Date | null;
}

const ID = 'clock';
const DOUBT_MS = 86_400_000;
const LEAP_MS = 2 * DOUBT_MS;

/**
 * The time to delete old data by, since that cannot be taken back. It is the clock's, except that
 * a leap ahead counts only once it has stood for a day. It is stored, so a restart keeps the doubt.
 */
export function trustedTime(
  database: Driver,
  table: Table<ClockReading>,
  now = new Date(),
): Promise<Date> {
  return database.transact(async (transaction) => {
    const first: ClockReading = { id: ID, trustedAt: now, doubtedAt: null };
    await transaction.insert(table, [first], { skipExisting: true });
    const [stored = first] = await transaction.lock(table, [ID]);
    const next = advance(stored, now);
    await transaction.update(table, [next], ['trustedAt', 'doubtedAt']);
    return next.trustedAt;
  });
}

function advance(reading: ClockReading, now: Date): ClockReading {
  const { id, trustedAt, doubtedAt } = reading;
  if (+now - +trustedAt <= LEAP_MS) return { id, trustedAt: now, doubtedAt: null };
  if (!doubtedAt || now < doubtedAt) return { id, trustedAt, doubtedAt: now };
  if (+now - +doubtedAt < DOUBT_MS) return reading;
  return advance({ id, trustedAt: doubtedAt, doubtedAt: null }, now);
}
