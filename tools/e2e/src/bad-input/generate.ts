import { isSentObject } from '@hubu/contracts';
import fc from 'fast-check';
import type { z } from 'zod';

export type Schema = z.core.JSONSchema.JSONSchema;
export type Input = Record<string, unknown>;

/** Sent wherever a field asks for a secret. No answer or log may repeat it. */
export const PLANTED_SECRET = 'planted-secret-5f3a9c1e7b2d4086a1c3e5f7';

const SECRET_FIELD = /(^|_)(api_key|token|secret|password)$/;
const ADDRESS_FIELD = /(^|_)(url|uri)$/;
const MAX_DEPTH = 4;

/** None of these is an address, so none can make a service call out. */
const ODD_VALUES: unknown[] = [
  ...[null, true, [], [[]], [null], {}, { toString: 1 }, JSON.parse('{"__proto__":{"a":1}}')],
  ...[0, -1, 1.5, 2 ** 31, 2 ** 53, 1e308, -1e308],
  ...['', ' ', '\0', '\ud800', '%', '%zz', '\'"\\', '\r\nx: y', '\u202e🦊', 'x'.repeat(5000)],
  ...['constructor', '__proto__', 'NaN', '-1', '1e3', '0.0000001', '9223372036854775808'],
  ...['9223372036854.775807', '0000-00-00T00:00:00Z', '9999-12-31T23:59:59-23:59', '0000-01'],
  '00000000-0000-7000-8000-000000000000',
];

/** Tried in turn for a text, until one fits its pattern. */
const PLAIN_TEXTS = ['sample', '1.00', '1', '2020-01', '2020-01-01T00:00:00Z', 'a@example.test'];

export interface Known {
  /** Real values by field name, which carry a request past the first lookup. */
  values: Input;
  /** A stand-in's, for every field that takes an address. */
  address: string;
}

/**
 * Inputs that are each one step from a plausible one: a field is missing, unknown or odd. Whether
 * a step makes the input invalid is for the contract to say.
 */
export function nearMisses(schema: Schema, known: Known, seed: number, count: number): Input[] {
  const plausible = sample(schema, '', known, 0) as Input;
  const paths = [['no_such_field'], ...pathsIn(schema, 0)];
  const step = fc.tuple(
    fc.constantFrom(...paths),
    fc.constantFrom(undefined, undefined, [PLANTED_SECRET], ...ODD_VALUES),
  );
  const inputs = fc
    .sample(step, { seed, numRuns: count, unbiased: true })
    .map(([path, value]) => withValue(plausible, path, value, schema, known) as Input);
  return [...new Map(inputs.map((input) => [JSON.stringify(input), input])).values()];
}

/** The first alternative stands for a union. */
function shapeOf(schema: unknown): Schema {
  if (!isSentObject(schema)) return {};
  const { anyOf, oneOf, ...own } = schema as Schema;
  const [first] = anyOf ?? oneOf ?? [];
  return first ? { ...shapeOf(first), ...own } : own;
}

function sample(given: unknown, name: string, known: Known, depth: number): unknown {
  const schema = shapeOf(given);
  const type = [schema.type].flat()[0];
  if (schema.const !== undefined || schema.enum) return schema.const ?? schema.enum?.[0];
  if (name in known.values) return known.values[name];
  if (ADDRESS_FIELD.test(name)) return known.address;
  if (type === 'boolean') return false;
  if (type === 'integer' || type === 'number') return Math.max(schema.minimum ?? 1, 1);
  if (type === 'array')
    return depth < MAX_DEPTH ? [sample(schema.items, '', known, depth + 1)] : [];
  if (type === 'object') {
    const fields = Object.entries(schema.properties ?? {}).filter(
      ([key]) => schema.required?.includes(key) || key === 'amount' || ADDRESS_FIELD.test(key),
    );
    return Object.fromEntries(
      fields.map(([key, field]) => [key, sample(field, key, known, depth + 1)]),
    );
  }
  if (SECRET_FIELD.test(name)) return PLANTED_SECRET;
  return PLAIN_TEXTS.find((text) => new RegExp(schema.pattern ?? '').test(text)) ?? 'sample';
}

function childrenOf(given: unknown): Record<string, unknown> {
  const { properties, items } = shapeOf(given);
  return items ? { 0: items } : (properties ?? {});
}

function pathsIn(schema: unknown, depth: number): string[][] {
  if (depth === MAX_DEPTH) return [];
  return Object.entries(childrenOf(schema)).flatMap(([key, child]) => [
    [key],
    ...pathsIn(child, depth + 1).map((path) => [key, ...path]),
  ]);
}

function withValue(
  holder: unknown,
  [key, ...rest]: string[],
  value: unknown,
  schema: unknown,
  known: Known,
): unknown {
  if (key === undefined) return value;
  const child = childrenOf(schema)[key];
  const before = (holder as Input | undefined)?.[key] ?? sample(child, key, known, 0);
  const after = withValue(before, rest, value, child, known);
  return Array.isArray(holder) ? [after] : { ...(isSentObject(holder) && holder), [key]: after };
}
