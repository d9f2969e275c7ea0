import DataLoader from 'dataloader';
import type { Reader } from './database';
import type { ColumnOf, Table } from './table';

/**
 * Makes one read for all who ask in the same turn of the event loop. `read` gives the values of
 * distinct keys, in their order. Nothing is cached, so an answer is never older than its question.
 */
export function coalesce<Value>(
  read: (keys: string[]) => Promise<Value[]>,
): (key: string) => Promise<Value> {
  const loader = new DataLoader<string, Value>(
    async (keys) => {
      const distinct = [...new Set(keys)];
      const values = await read(distinct);
      const byKey = new Map(distinct.map((key, index) => [key, values[index] as Value]));
      return keys.map((key) => byKey.get(key) as Value);
    },
    { cache: false, batchScheduleFn: setImmediate },
  );
  return (key) => loader.load(key);
}

/** Coalesces finding rows by a unique text column. */
export function coalesceReads<Row>(
  reader: Reader,
  table: Table<Row>,
  column: ColumnOf<Row>,
): (key: string) => Promise<Row | undefined> {
  return coalesce(async (keys) => {
    const rows = await reader.find(
      table,
      [column],
      keys.map((key) => [key]),
    );
    const byKey = new Map<unknown, Row>(rows.map((row) => [row[column], row]));
    return keys.map((key) => byKey.get(key));
  });
}
