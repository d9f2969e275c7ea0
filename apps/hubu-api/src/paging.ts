import { Refusal } from '@hubu/contracts';
import type { CursorBinding, Cursors } from '@hubu/cursor';
import { MAX_UNITS } from '@hubu/money';

export interface Page<Row> {
  rows: Row[];
  next_cursor: string | null;
}

export interface PagedList<Row> extends CursorBinding {
  /** The number that orders the list and never changes, such as the row's `sequence`. */
  positionOf(row: Row): bigint | number;
  /** Up to `take` rows that come after `position` in the list's order. */
  fetch(position: bigint, take: number): Promise<Row[]>;
  oldestFirst?: boolean;
}

/** Pages by position and not by offset, so new rows never shift a later page. */
export async function readPage<Row>(
  cursors: Cursors,
  { limit, cursor }: { limit: number; cursor?: string },
  list: PagedList<Row>,
): Promise<Page<Row> | Refusal<'invalid_query'>> {
  const start = list.oldestFirst ? 0n : MAX_UNITS;
  const position = cursor === undefined ? start : cursors.read<number>(list, cursor);
  if (position instanceof Refusal) return position;

  const found = await list.fetch(BigInt(position), limit + 1);
  const rows = found.slice(0, limit);
  const last = found.length > limit ? rows.at(-1) : undefined;
  return { rows, next_cursor: last ? cursors.issue(list, list.positionOf(last)) : null };
}
