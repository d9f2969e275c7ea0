/** Printing JSON recurses, so what is nested without bound could be read but never passed on. */
export function isNestedPast(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isNestedPast(item, levels - 1));
}
