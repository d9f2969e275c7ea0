import type { Reader } from '@hubu/database';
import { readById } from '../books/rows-by-id';
import { tables, type Posting } from '../generated';

export type WithPrevious<Row> = Row & { previous?: Posting };

/** Gives each correction among the rows the posting that it corrects. */
export async function withPrevious<Row extends Pick<Posting, 'previousId'>>(
  reader: Reader,
  rows: WithPrevious<Row>[],
): Promise<WithPrevious<Row>[]> {
  const corrections = rows.filter(({ previousId }) => previousId !== null);
  if (corrections.length === 0) return rows;
  const previousIds = corrections.map(({ previousId }) => previousId);
  const postings = await readById(reader, tables.posting, previousIds);
  for (const row of corrections) row.previous = postings(String(row.previousId));
  return rows;
}
