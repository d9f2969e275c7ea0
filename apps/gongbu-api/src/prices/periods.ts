import type { SourceConstraint, SourcePrices } from '@hubu/contracts/gongbu';

const DAY_MS = 86_400_000;

/** Prices that hold always, from a date on, or for some hours of each day. */
export interface Period {
  prices: SourcePrices;
  holdsAt(ms: number): boolean;
  /** When it next begins or ends. */
  changesAfter(ms: number): number[];
}

export function periodOf(entry: {
  constraint?: SourceConstraint | null;
  prices: SourcePrices;
}): Period {
  const { constraint, prices } = entry;
  if (!constraint) return { prices, holdsAt: () => true, changesAfter: () => [] };
  if ('start_date' in constraint) {
    const startMs = Date.parse(constraint.start_date);
    return {
      prices,
      holdsAt: (ms) => ms >= startMs,
      changesAfter: (ms) => (ms < startMs ? [startMs] : []),
    };
  }

  const msOfDay = (time: string): number => Date.parse(`1970-01-02T${time}`) % DAY_MS;
  const startMs = msOfDay(constraint.start_time);
  // Counted from its start, so that a window may pass midnight.
  const sinceStart = (ms: number): number => (ms + DAY_MS - startMs) % DAY_MS;
  const lengthMs = sinceStart(msOfDay(constraint.end_time));
  return {
    prices,
    holdsAt: (ms) => sinceStart(ms) < lengthMs,
    changesAfter: (ms) => [0, lengthMs].map((offset) => ms - sinceStart(ms) + DAY_MS + offset),
  };
}
