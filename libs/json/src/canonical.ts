import { DecimalLiteral, stringifyJson } from './stringify';

const utf8 = new TextEncoder();

/** Compact JSON with keys sorted by their UTF-8 bytes at every depth: equal values, equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (typeof value !== 'object' || value === null || value instanceof DecimalLiteral) {
    return stringifyJson(value ?? null);
  }
  const members = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .sort(([left], [right]) => compareBytes(left, right))
    .map(([key, item]) => `${JSON.stringify(key)}:${canonicalJson(item)}`);
  return `{${members.join(',')}}`;
}

/** JavaScript compares UTF-16 units, which order some characters differently. */
function compareBytes(left: string, right: string): number {
  return Buffer.compare(utf8.encode(left), utf8.encode(right));
}
