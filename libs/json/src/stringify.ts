/** A JSON number that is no integer and that a double cannot hold, kept as it was written. */
export class DecimalLiteral {
  constructor(readonly literal: string) {}

  /** Stops the native printer, as a bigint does. */
  toJSON(): never {
    throw new TypeError('a DecimalLiteral needs stringifyJson');
  }
}

/** Prints JSON, with each bigint and `DecimalLiteral` as a plain number. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    return stringifyExactly(value, indent);
  }
}

/** Prints each exact number as a marked string, then unquotes those. */
function stringifyExactly(value: unknown, indent?: number): string {
  const mark = crypto.randomUUID();
  return JSON.stringify(markNumbers(value, mark), null, indent).replace(
    new RegExp(`"${mark}([^"]+)"`, 'g'),
    '$1',
  );
}

function markNumbers(value: unknown, mark: string): unknown {
  if (typeof value === 'bigint') return `${mark}${value}`;
  if (value instanceof DecimalLiteral) return `${mark}${value.literal}`;
  if (Array.isArray(value)) return value.map((item) => markNumbers(item, mark));
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, markNumbers(item, mark)]),
  );
}
