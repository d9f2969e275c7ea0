import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { midnight } from '../display/format';
import { useFilters } from './use-filters';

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

/** The days in the address. A last one before the first is left out, and marked in its field. */
export function useDays(): Days {
  const filter = useFilters();
  const [first, last] = [filter('first').value, filter('last').value];
  return { first, last: last < first ? '' : last };
}

export function DayFilters({ flex = '1 1 140px' }: { flex?: string }): ReactNode {
  const filter = useFilters();
  const last = filter('last');
  const isTooEarly = useDays().last !== last.value && WHOLE_DATE.test(last.value);
  return (
    <>
      <TextInput type="date" label="From" flex={flex} {...filter('first')} />
      <TextInput
        type="date"
        label="To"
        flex={flex}
        error={isTooEarly && 'This is before From.'}
        {...last}
      />
    </>
  );
}
