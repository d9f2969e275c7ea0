import type { Reader } from '@hubu/database';
import { sliceClauses, type Slice } from '../../books/slice';
import { byPosition } from '../../claims/adjust';
import { tables, type Posting } from '../../generated';
import type { Stream } from '../../rollups/stream';

export function readPostings(
  reader: Reader,
  stream: Stream,
  only: 'all' | 'wallet_payments',
  slice: Slice,
): Promise<Posting[]> {
  // Written out, because only then does it match the partial index.
  const kind = only === 'all' ? '' : `AND "kind" = 'wallet_payment'`;
  const [clauses, parameters] = sliceClauses('position', slice);
  return reader.select(tables.posting, `WHERE "${stream.column}" = ? ${kind} ${clauses}`, [
    stream.id,
    ...parameters,
  ]);
}

/** The adjustments to these postings, oldest first. */
export async function readAdjustments(
  reader: Reader,
  originalIds: readonly string[],
): Promise<Posting[]> {
  const keys = originalIds.map((id) => [id]);
  return (await reader.find(tables.posting, ['originalId'], keys)).sort(byPosition);
}
