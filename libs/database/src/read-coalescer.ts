import DataLoader from 'dataloader';
import type { Reader } from './database';
import type { ColumnOf, Table } from './table';

/**
 * Finds a row by a unique text column, with one read for all who ask in the same turn of the event
 * loop. Nothing is cached, so an answer is never older than its question.
 */
export function coalesceReads<Row>(
  reader: Reader,
  table: Table<Row>,
  column: ColumnOf<Row>,
): (key: string) => Promise<Row | undefined> {
  const loader = new DataLoader<string, Row | undefined>(
    async (keys) => {
      const distinct = [...new Set(keys)].map((key) => [key]);
      const rows = await reader.find(table, [column], distinct);
      const byKey = new Map<unknown, Row>(rows.map((row) => [row[column], row]));
      return keys.map((key) => byKey.get(key));
    },
    { cache: false, batchScheduleFn: setImmediate },
  );
  return (key) => loader.load(key);
}
