import { LRUCache } from 'lru-cache';
import type { Budget } from '../generated';
import { calendarSpan, hourSpan, type Span } from './calendar';

export const MINUTE_MS = 60_000;

type Recurring = Pick<
  Budget,
  'id' | 'every' | 'timeZone' | 'startingAt' | 'endingBefore' | 'revokedAt'
>;

export interface Period extends Span {
  /** Names the period. */
  startMinute: number;
}

/** The last period asked of each budget, since calendar arithmetic costs more than a purchase. */
const latest = new LRUCache<string, Period>({ max: 50_000 });

/** A recurring budget's period at a moment: its first before it starts, its last after it ends. */
export function periodOf(budget: Recurring, at: Date): Period | undefined {
  const { id, every, timeZone, startingAt, endingBefore, revokedAt } = budget;
  if (!every || !timeZone) return undefined;
  const lastMs = Math.min(Number(endingBefore ?? Infinity) - 1, Number(revokedAt ?? Infinity));
  const atMs = Math.max(Math.min(at.getTime(), lastMs), startingAt.getTime());

  const known = latest.get(id);
  if (known && known.startMs <= atMs && atMs < known.endMs) return known;
  const span =
    every === 'hour'
      ? hourSpan(timeZone, startingAt.getTime(), atMs)
      : calendarSpan(every, timeZone, atMs);
  const period = { ...span, startMinute: Math.ceil(span.startMs / MINUTE_MS) };
  latest.set(id, period);
  return period;
}

/** When the budget starts afresh after this moment, if it will. */
export function resetOf(budget: Recurring, at: Date): Date | undefined {
  const endMs = periodOf(budget, at)?.endMs ?? Infinity;
  return endMs < Number(budget.endingBefore ?? Infinity) ? new Date(endMs) : undefined;
}
