import { styleText } from 'node:util';
import { harmless } from '@hubu/json';

const styles = { good: 'green', warn: 'yellow', bad: 'red', dim: 'dim', strong: 'bold' } as const;

export type Tone = keyof typeof styles;

/** A piece of output. Colour is a property, never part of the text, so all text can be escaped. */
export type Cell = string | number | null | undefined | { text: string; tone: Tone };

export function toned(tone: Tone, text: string): Cell {
  return { text, tone };
}

export function textOf(cell: Cell): string {
  return harmless(String((typeof cell === 'object' ? cell?.text : cell) ?? '-'));
}

export function paint(cell: Cell, isColored: boolean): string {
  const text = textOf(cell);
  if (!isColored || typeof cell !== 'object' || cell === null) return text;
  return styleText(styles[cell.tone], text, { validateStream: false });
}
