import type { Driver, Reader, Transaction, Value } from './database';
import { DatabaseRefusedError } from './faults';
import { quote, type Table } from './table';

/** Small, because one row may hold a whole document. */
const SLICE_ROWS = 200;
const LONG = { long: true };

export interface CopyPlan {
  tables: readonly Table<unknown>[];
  /** The tables that a migration fills. Their rows are replaced. */
  seeded?: readonly Table<unknown>[];
  /** Builds what no model describes, such as a search index, before the copy commits. */
  finish?(transaction: Transaction): Promise<void>;
}

/** Copies one moment of a database into an empty one on the other engine: all of it, or nothing. */
export async function copyRows(source: Driver, target: Driver, plan: CopyPlan): Promise<void> {
  const sqlite = source.engine === 'sqlite' ? source : target;
  const tables = await parentsFirst(sqlite.reader, plan.tables);
  const copyFrom = (reader: Reader): Promise<void> =>
    target.transact(async (transaction) => {
      for (const { name } of plan.seeded ?? []) {
        await transaction.execute(`DELETE FROM ${quote(name)}`);
      }
      for (const table of tables) await refuseFilled(transaction, table);
      for (const table of tables) {
        for await (const rows of slicesOf(reader, table)) await transaction.insert(table, rows);
      }
      await plan.finish?.(transaction);
    }, LONG);
  await source.snapshot(copyFrom, LONG);
}

/** Every row of a table, in key order, a few at a time. */
export async function* slicesOf<Row>(reader: Reader, table: Table<Row>): AsyncGenerator<Row[]> {
  const key = table.key.map(quote).join(', ');
  const order = `ORDER BY ${key} LIMIT ${SLICE_ROWS}`;
  const next = `WHERE (${key}) > (${table.key.map(() => '?').join(', ')}) ${order}`;
  let rows = await reader.select(table, order);
  while (rows.length > 0) {
    yield rows;
    const last = rows.at(-1) as Record<string, Value>;
    const after = table.key.map((name) => last[name] as Value);
    rows = await reader.select(table, next, after);
  }
}

async function refuseFilled(reader: Reader, table: Table<unknown>): Promise<void> {
  if ((await reader.select(table, 'LIMIT 1')).length === 0) return;
  throw new DatabaseRefusedError(
    `The target database already has rows, in ${table.name}. Name an empty one.`,
  );
}

/** Both engines have the same foreign keys, and SQLite lists them most simply. */
async function parentsFirst(
  sqlite: Reader,
  tables: readonly Table<unknown>[],
): Promise<Table<unknown>[]> {
  const seen = new Set<string>();
  const ordered: Table<unknown>[] = [];
  async function place(name: string): Promise<void> {
    if (seen.has(name)) return;
    seen.add(name);
    const sql = 'SELECT "table" FROM pragma_foreign_key_list(?)';
    for (const parent of await sqlite.query<{ table: string }>(sql, [name])) {
      await place(parent.table);
    }
    ordered.push(...tables.filter((table) => table.name === name));
  }
  for (const { name } of tables) await place(name);
  return ordered;
}
