import type { ColumnOf, Table } from '@hubu/database';

/** A way to find rows through an index. Declare each once, in its feature's store. */
export interface Lookup<Row> {
  readonly table: Table<Row>;
  readonly columns: readonly ColumnOf<Row>[];
}

export function lookup<Row>(table: Table<Row>, ...columns: ColumnOf<Row>[]): Lookup<Row> {
  return { table, columns };
}
