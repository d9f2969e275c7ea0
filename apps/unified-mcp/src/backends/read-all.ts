import { CallError, unwrap, type Failure } from '@hubu/client';
import { eachPage } from '@hubu/workflows';

/** The rows of every page of one of Hubu's lists, or the first failure. */
export async function readAll<Page extends { next_cursor: string | null }, Row>(
  read: (query: { limit: number; cursor?: string }) => Promise<Page | Failure>,
  rowsOf: (page: Page) => Row[],
): Promise<Row[] | Failure> {
  const rows: Row[] = [];
  try {
    const pages = eachPage((query: Parameters<typeof read>[0]) => unwrap(read(query)));
    for await (const page of pages) rows.push(...rowsOf(page as Page));
    return rows;
  } catch (error) {
    if (error instanceof CallError) return error.failure;
    throw error;
  }
}
