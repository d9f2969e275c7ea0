export type ColumnType = 'String' | 'Int' | 'BigInt' | 'Float' | 'Boolean' | 'DateTime' | 'Bytes';

export type ColumnOf<Row> = keyof Row & string;

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  /** The enum's name, where the column holds one. */
  readonly enumName?: string;
}

/** A Prisma model as the prepared statements see it. Generated from the models file. */
export interface Table<Row = Record<string, unknown>> {
  readonly name: string;
  readonly key: readonly string[];
  readonly columns: readonly Column[];
  /** Builds a row from its values in column order. */
  toRow(values: readonly unknown[]): Row;
  toValues(row: Row): unknown[];
}

export function quote(identifier: string): string {
  return `"${identifier}"`;
}

export function columnList(table: Table<unknown>): string {
  return table.columns.map(({ name }) => quote(name)).join(', ');
}

export function columnsNamed(table: Table<unknown>, names: readonly string[]): Column[] {
  return names.map((name) => {
    const column = table.columns.find((candidate) => candidate.name === name);
    if (!column) throw new Error(`${table.name} has no column ${name}`);
    return column;
  });
}

export function valueOf(row: unknown, column: Column): unknown {
  return (row as Record<string, unknown>)[column.name];
}

/** Joins the parts of a key into one string. No stored text holds a NUL. */
export function keyText(parts: readonly unknown[]): string {
  return parts.length === 1 ? String(parts[0]) : parts.join('\0');
}
