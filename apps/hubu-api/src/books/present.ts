/** For a column that the row's state requires to be set. Its absence is a bug. */
export function present<Value>(value: Value | null | undefined): Value {
  if (value === null || value === undefined) throw new Error('a required value is absent');
  return value;
}
