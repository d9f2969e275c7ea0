import type { Value } from '@hubu/database';

/**
 * The marks and parameters of an `IN (…)` list that is not empty. It is filled up to a power of two,
 * because each length is a statement of its own, which every connection then keeps.
 */
export function inList(values: readonly Value[]): { marks: string; parameters: Value[] } {
  const length = 2 ** Math.ceil(Math.log2(values.length));
  const parameters = Array.from({ length }, (_, at) => values[at] ?? values[0] ?? null);
  return { marks: parameters.map(() => '?').join(), parameters };
}
