import { harmless, stringifyJson } from '@hubu/json';
import { paint, toned, type Cell } from './cell';
import { alignColumns } from './table';

/** The global options that decide how things are printed. */
export interface Display {
  color: 'auto' | 'always' | 'never';
  round?: 'cents';
  json?: boolean;
}

/** Column headings, each with how to read its cell from a row. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

/** All that a command prints goes through here, and so is harmless in a terminal. */
export interface Output {
  /** With `--json` prints `value`; otherwise calls `forPeople`. */
  result(value: unknown, forPeople: () => void): void;
  /** One line of JSON, or indented JSON on a terminal. */
  json(value: unknown): void;
  line(...cells: Cell[]): void;
  /** Text of several lines. */
  text(text: string): void;
  /** A file's content: as `text` on a terminal, and byte for byte into a pipe or file. */
  document(text: string): void;
  table<Row>(rows: readonly Row[], columns: Columns<Row>, whenEmpty: string): void;
  /** Labelled values, one a line. Null and undefined ones are left out. */
  fields(fields: Record<string, Cell>): void;
  /** A hint or progress line on standard error, which keeps it out of pipes. */
  note(text: string): void;
  warn(text: string): void;
}

export function createOutput(
  { json: wantsJson, color }: Display,
  write: (text: string) => void = (text) => process.stdout.write(text),
): Output {
  const isColored = (stream: NodeJS.WriteStream): boolean =>
    color === 'auto' ? stream.isTTY && stream.hasColors() : color === 'always';
  const print = (lines: string[]): void => write(`${lines.join('\n')}\n`);
  const printAligned = (rows: Cell[][]): void =>
    print(alignColumns(rows, isColored(process.stdout)));
  const printError = (cell: Cell): void =>
    void process.stderr.write(`${paint(cell, isColored(process.stderr))}\n`);

  const output: Output = {
    result: (value, forPeople) => (wantsJson ? output.json(value) : forPeople()),
    json: (value) => output.text(stringifyJson(value, process.stdout.isTTY ? 2 : undefined)),
    line: (...cells) =>
      print([cells.map((cell) => paint(cell, isColored(process.stdout))).join(' ')]),
    text: (text) => print(text.replace(/\n$/, '').split('\n').map(harmless)),
    document: (text) => (process.stdout.isTTY ? output.text(text) : write(text)),
    table(rows, columns, whenEmpty) {
      if (rows.length === 0) return output.line(whenEmpty);
      const readers = Object.values(columns);
      printAligned([
        Object.keys(columns).map((heading) => toned('strong', heading)),
        ...rows.map((row) => readers.map((read) => read(row))),
      ]);
    },
    fields: (fields) =>
      printAligned(
        Object.entries(fields)
          .filter(([, cell]) => cell !== null && cell !== undefined)
          .map(([label, cell]) => [toned('dim', label), cell]),
      ),
    note: (text) => printError(toned('dim', text)),
    warn: (text) => printError(toned('warn', `warning: ${text}`)),
  };
  return output;
}
