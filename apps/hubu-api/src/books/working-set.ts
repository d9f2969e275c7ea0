import { keyText, type Table, type Transaction, type Value } from '@hubu/database';
import DataLoader from 'dataloader';
import type { Lookup } from './lookup';

type AnyRow = Record<string, unknown>;
type Key = readonly Value[];

/** What the batch has read of one table, and what it will write to it. */
class TableRows {
  readonly byKey = new Map<string, AnyRow>();
  readonly found = new Map<Lookup<AnyRow>, Map<string, AnyRow[]>>();
  readonly drafts = new Set<AnyRow>();
  readonly inserted = new Set<AnyRow>();
  readonly changedColumns = new Map<AnyRow, Set<string>>();
}

/**
 * The rows of one batch. Each exists once in memory, so a command sees what those before it
 * changed. Commands that ask for the same lookup at the same stage share one read.
 */
export class WorkingSet {
  /** Rises with every change, which is how the writer checks that a refusal made none. */
  changeCount = 0;
  private readonly tables = new Map<Table<unknown>, TableRows>();
  private readonly loaders = new Map<unknown, DataLoader<Key, AnyRow[], string>>();

  constructor(private readonly transaction: Transaction) {}

  /** The list is live: rows that the batch inserts under this key are added to it. */
  find<Row>(lookup: Lookup<Row>, key: Key): Promise<Row[]> {
    let loader = this.loaders.get(lookup);
    if (!loader) {
      loader = new DataLoader((keys: readonly Key[]) => this.read(lookup as Lookup<AnyRow>, keys), {
        cacheKeyFn: keyText,
      });
      this.loaders.set(lookup, loader);
    }
    return loader.load(key) as Promise<Row[]>;
  }

  known<Row>(lookup: Lookup<Row>, key: Key): Row[] {
    const { found, inserted } = this.rowsOf(lookup.table);
    const text = keyText(key);
    const rows =
      found.get(lookup as Lookup<AnyRow>)?.get(text) ??
      [...inserted].filter((row) => keyOf(row, lookup.columns) === text);
    return rows as Row[];
  }

  /** Takes in rows that were read some other way, giving the batch's own copy of each. */
  adopt<Row>(table: Table<Row>, rows: readonly Row[]): Row[] {
    const { byKey } = this.rowsOf(table);
    return rows.map((row) => {
      const key = keyOf(row, table.key);
      const known = byKey.get(key) as Row | undefined;
      if (!known) byKey.set(key, row as AnyRow);
      return known ?? row;
    });
  }

  /** A row that was loaded or inserted, by its primary key. */
  get<Row>(table: Table<Row>, id: string): Row {
    const row = this.rowsOf(table).byKey.get(id);
    if (!row) throw new Error(`${table.name} ${id} was not loaded`);
    return row as Row;
  }

  /** The row that has this one's key or, failing that, this one, stored only if it is updated. */
  draft<Row>(table: Table<Row>, blank: Row): Row {
    const [row] = this.adopt(table, [blank]);
    if (row === blank) this.rowsOf(table).drafts.add(blank as AnyRow);
    return row as Row;
  }

  insert<Row>(table: Table<Row>, row: Row): void {
    const { byKey, found, inserted } = this.rowsOf(table);
    byKey.set(keyOf(row, table.key), row as AnyRow);
    inserted.add(row as AnyRow);
    for (const [{ columns }, lists] of found) lists.get(keyOf(row, columns))?.push(row as AnyRow);
    this.changeCount++;
  }

  update<Row>(table: Table<Row>, row: Row, changes: Partial<Row>): void {
    const { drafts, inserted, changedColumns } = this.rowsOf(table);
    if (drafts.delete(row as AnyRow)) this.insert(table, row);
    Object.assign(row as AnyRow, changes);
    this.changeCount++;
    if (inserted.has(row as AnyRow)) return;

    const columns = changedColumns.get(row as AnyRow) ?? new Set();
    for (const column in changes) columns.add(column);
    changedColumns.set(row as AnyRow, columns);
  }

  async store(): Promise<void> {
    const writes: Promise<void>[] = [];
    for (const [table, { inserted, changedColumns }] of this.tables) {
      // Naming a column in an update rewrites its indexes, so rows go with their own columns only.
      for (const [columns, rows] of groupByColumns(changedColumns)) {
        writes.push(this.transaction.update(table as Table, rows, columns.split(',')));
      }
      if (inserted.size > 0) writes.push(this.transaction.insert(table, [...inserted]));
    }
    await Promise.all(writes);
  }

  private async read(lookup: Lookup<AnyRow>, keys: readonly Key[]): Promise<AnyRow[][]> {
    const { table, columns } = lookup;
    const rows = this.adopt(table, await this.transaction.find(table, columns, keys));

    const { found } = this.rowsOf(table);
    const lists = found.get(lookup) ?? new Map<string, AnyRow[]>();
    found.set(lookup, lists);
    const results = keys.map((key) => {
      const list: AnyRow[] = [];
      lists.set(keyText(key), list);
      return list;
    });
    for (const row of rows) lists.get(keyOf(row, columns))?.push(row);
    return results;
  }

  private rowsOf(table: Table<unknown>): TableRows {
    let rows = this.tables.get(table);
    if (!rows) this.tables.set(table, (rows = new TableRows()));
    return rows;
  }
}

function keyOf(row: unknown, columns: readonly string[]): string {
  return keyText(columns.map((column) => (row as AnyRow)[column]));
}

function groupByColumns(changed: Map<AnyRow, Set<string>>): Map<string, AnyRow[]> {
  const groups = new Map<string, AnyRow[]>();
  for (const [row, columns] of changed) {
    const signature = [...columns].join();
    const group = groups.get(signature);
    if (group) group.push(row);
    else groups.set(signature, [row]);
  }
  return groups;
}
