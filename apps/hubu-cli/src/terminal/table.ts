import stringWidth from 'string-width';
import { paint, textOf, type Cell } from './cell';

/** Lines up cells in columns, by the width that a terminal gives each character. */
export function alignColumns(rows: readonly Cell[][], isColored: boolean): string[] {
  const widths = rows.map((row) => row.map((cell) => stringWidth(textOf(cell))));
  const widest = (widths[0] ?? []).map((_, column) =>
    widths.reduce((most, row) => Math.max(most, row[column] ?? 0), 0),
  );
  return rows.map((row, line) =>
    row
      .map((cell, column) => {
        const gap = (widest[column] ?? 0) - (widths[line]?.[column] ?? 0);
        return paint(cell, isColored) + ' '.repeat(column === row.length - 1 ? 0 : gap);
      })
      .join('  '),
  );
}
