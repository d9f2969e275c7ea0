import type { Reader } from '@hubu/database';
import { byPosition } from '../../claims/adjust';
import { tables, type Posting } from '../../generated';
import type { Stream } from '../../rollups/stream';

export function readPostings(
  reader: Reader,
  stream: Stream,
  only: 'all' | 'wallet_payments',
  beforePosition: bigint,
  take: number,
): Promise<Posting[]> {
  // Written out, because only then does it match the partial index.
  const kind = only === 'all' ? '' : `AND "kind" = 'wallet_payment'`;
  return reader.select(
    tables.posting,
    `WHERE "${stream.column}" = ? ${kind} AND "position" < ? ORDER BY "position" DESC LIMIT ?`,
    [stream.id, beforePosition, take],
  );
}

/** The adjustments to these postings, oldest first. */
export async function readAdjustments(
  reader: Reader,
  originalIds: readonly string[],
): Promise<Posting[]> {
  const keys = originalIds.map((id) => [id]);
  return (await reader.find(tables.posting, ['originalId'], keys)).sort(byPosition);
}
