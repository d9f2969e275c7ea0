import type { RangeInput, RangeView } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import { Temporal } from 'temporal-polyfill';
import { lastBefore } from '../books/bisect';
import { calendarSpan } from '../budgets/calendar';
import type { MonthClosing, Owner } from '../generated';
import { readClosings } from './store';

/** The postings after position `after`, up to and including `through`. */
export interface Range {
  view: RangeView;
  after: number;
  through: number;
  startMs: number;
  endMs: number;
  closing?: MonthClosing;
}

export function isSameZone(left: string, right: string): boolean {
  const epoch = Temporal.Instant.fromEpochMilliseconds(0);
  return epoch.toZonedDateTimeISO(left).equals(epoch.toZonedDateTimeISO(right));
}

export function localDate(atMs: number, timeZone: string): string {
  const moment = Temporal.Instant.fromEpochMilliseconds(atMs);
  return moment.toZonedDateTimeISO(timeZone).toPlainDate().toString();
}

export function positionBefore(reader: Reader, owner: Owner, atMs: number): Promise<number> {
  return lastBefore(reader, 'Posting', { ownerId: owner.id, last: owner.postingCount }, atMs);
}

export async function readRange(
  reader: Reader,
  owner: Owner,
  input: RangeInput,
  now: Date,
): Promise<Range> {
  const { from, before, timezone = 'UTC' } = input;
  if (!from && !before) {
    const month = input.month ?? localDate(now.getTime(), timezone).slice(0, 7);
    return readMonth(reader, owner, Temporal.PlainYearMonth.from(month), timezone);
  }
  const [startMs, endMs] = [from ? Date.parse(from) : 0, before ? Date.parse(before) : Infinity];
  const shown = (ms: number): string | null =>
    ms && isFinite(ms) ? new Date(ms).toISOString() : null;
  return {
    view: { month: null, timezone, from: shown(startMs), before: shown(endMs), closed: false },
    after: await positionBefore(reader, owner, startMs),
    through: await positionBefore(reader, owner, endMs),
    startMs,
    endMs,
  };
}

/** A closing fixes its month's postings, and so also where the months beside it start and end. */
async function readMonth(
  reader: Reader,
  owner: Owner,
  month: Temporal.PlainYearMonth,
  timezone: string,
): Promise<Range> {
  const firstMs = month.toPlainDate({ day: 1 }).toZonedDateTime(timezone).epochMilliseconds;
  const { startMs, endMs } = calendarSpan('month', timezone, firstMs);
  const closings = await readClosings(reader, owner.id);
  const [previous, closing, next] = [-1, 0, 1].map((months) =>
    closings.find(
      (each) =>
        each.month === month.add({ months }).toString() && isSameZone(each.timeZone, timezone),
    ),
  );
  const after =
    closing?.after ?? previous?.through ?? (await positionBefore(reader, owner, startMs));
  const through = closing?.through ?? next?.after ?? (await positionBefore(reader, owner, endMs));
  return {
    view: {
      month: month.toString(),
      timezone,
      from: new Date(startMs).toISOString(),
      before: new Date(endMs).toISOString(),
      closed: closing !== undefined,
    },
    after: Number(after),
    through: Number(through),
    startMs,
    endMs,
    closing,
  };
}
