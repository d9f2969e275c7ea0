import type { Reader } from '@hubu/database';

const ORDERS = {
  Transition: { order: 'sequence', time: 'recordedAt' },
  Posting: { order: 'position', time: 'createdAt' },
};

/**
 * The highest number up to `last` below which all of an owner's rows were written before a time.
 * An owner's times never fall, so this bisects, and no index on time is needed.
 */
export async function lastBefore(
  reader: Reader,
  table: keyof typeof ORDERS,
  { ownerId, last }: { ownerId: string; last: bigint | number },
  beforeMs: number,
): Promise<number> {
  const { order, time } = ORDERS[table];
  const sql = `SELECT "${time}" AS "at" FROM "${table}"
    WHERE "ownerId" = ? AND "${order}" >= ? ORDER BY "${order}" LIMIT 1`;
  let [low, high] = [0, Number(last)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const [next] = await reader.query<{ at: Date | bigint }>(sql, [ownerId, middle]);
    if (next && Number(next.at) < beforeMs) low = middle;
    else high = middle - 1;
  }
  return low;
}
