import { isFailure, type Failure } from '@hubu/client';

const MAX_PAGES = 10_000;

/** The rows of every page of one of Hubu's lists. */
export async function readAll<Page extends { next_cursor: string | null }, Row>(
  read: (query: { limit: number; cursor?: string }) => Promise<Page | Failure>,
  rowsOf: (page: Page) => Row[],
): Promise<Row[] | Failure> {
  const rows: Row[] = [];
  let cursor: string | undefined;
  for (let count = 0; count < MAX_PAGES; count++) {
    const page = await read({ limit: 100, cursor });
    if (isFailure(page)) return page;
    rows.push(...rowsOf(page));
    if (!page.next_cursor) return rows;
    cursor = page.next_cursor;
  }
  throw new Error(`Hubu lists over ${rows.length} rows`);
}
