import { midnight } from '../display/format';

/** Dates as a date input gives them. Both are included. */
export type Days = Partial<Record<'first' | 'last', string>>;

/** A year is typed a digit at a time, and passes through 0002 on the way. */
const WHOLE_DATE = /^[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/;

export function timesOf({ first = '', last = '' }: Days): { from?: string; before?: string } {
  return {
    from: WHOLE_DATE.test(first) ? midnight(first) : undefined,
    before: WHOLE_DATE.test(last) ? midnight(last, 1) : undefined,
  };
}
