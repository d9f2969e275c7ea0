import type { Reader, Table } from '@hubu/database';
import { present } from './present';

/** Reads the rows that a page points to, and gives a way to get each. They must all exist. */
export async function readById<Row extends { id: string }>(
  reader: Reader,
  table: Table<Row>,
  ids: readonly (string | null)[],
): Promise<(id: string) => Row> {
  const keys = [...new Set(ids)].flatMap((id) => (id ? [[id]] : []));
  const rows = keys.length > 0 ? await reader.find(table, ['id'], keys) : [];
  const byId = new Map(rows.map((row) => [row.id, row]));
  return (id) => present(byId.get(id));
}
