import { Refusal } from '@hubu/contracts';
import type { CursorBinding, Cursors } from '@hubu/cursor';

/** Above every sequence and position, so a list that runs newest first starts here. */
export const MAX_POSITION = 2n ** 63n - 1n;

interface Page<Row> {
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

/** The arguments with which Prisma carries on after a row, in whatever order the query has. */
export interface PrismaRange {
  take: number;
  cursor?: { id: string };
  skip?: number;
}

export type PageQuery = { limit: number; cursor?: string };
export type PageResult<Row> = Promise<Page<Row> | Refusal<'invalid_query'>>;

/** Pages by position and not by offset, so new rows never shift a later page. */
export function readPage<Row>(
  cursors: Cursors,
  query: PageQuery,
  list: PagedList<Row>,
): PageResult<Row> {
  const start = list.oldestFirst ? 0n : MAX_POSITION;
  return turnPage(cursors, query, list, list.positionOf, (position, take) =>
    list.fetch(BigInt(position ?? start), take),
  );
}

/** For a list that can span owners, whose rows share no sequence. */
export function readPageById<Row extends { id: string }>(
  cursors: Cursors,
  query: PageQuery,
  list: CursorBinding & { fetch(range: PrismaRange): Promise<Row[]> },
): PageResult<Row> {
  const idOf = (row: Row): string => row.id;
  return turnPage(cursors, query, list, idOf, (id, take) =>
    list.fetch(id ? { take, cursor: { id }, skip: 1 } : { take }),
  );
}

async function turnPage<Row, Position>(
  cursors: Cursors,
  { limit, cursor }: PageQuery,
  binding: CursorBinding,
  positionOf: (row: Row) => Position,
  fetch: (position: Position | undefined, take: number) => Promise<Row[]>,
): PageResult<Row> {
  const position = cursor === undefined ? undefined : cursors.read<Position>(binding, cursor);
  if (position instanceof Refusal) return position;

  const found = await fetch(position, limit + 1);
  const rows = found.slice(0, limit);
  const last = found.length > limit ? rows.at(-1) : undefined;
  return { rows, next_cursor: last ? cursors.issue(binding, positionOf(last)) : null };
}
