import type { RangeInput, RangeView } from '@hubu/contracts/hubu';
import { Temporal } from 'temporal-polyfill';
import { usageError } from '../frame/cli-error';
import { typedSince, typedZone } from '../input/typed-time';
import { time } from '../terminal/time';

export function typedRange(options: RangeInput): RangeInput {
  const timezone = typedZone(options.timezone);
  const moment = (text: string | undefined, flag: string): string | undefined => {
    if (text === undefined) return undefined;
    if (!/^\d{4}-\d\d-\d\d$/.test(text.trim())) return typedSince(text, flag);
    try {
      return Temporal.PlainDate.from(text.trim()).toZonedDateTime(timezone).toInstant().toString();
    } catch {
      throw usageError(`${flag} "${text}" is not a date.`, 'Give year, month and day: 2030-01-31.');
    }
  };
  const [from, before] = [moment(options.from, '--from'), moment(options.before, '--before')];
  return { month: options.month, timezone, from, before };
}

export function describeRange({ month, timezone, from, before, closed }: RangeView): string {
  if (month) return `${month} in ${timezone}${closed ? ' (closed)' : ''}`;
  return `${time(from) ?? 'the start'} to ${time(before) ?? 'now'}`;
}
