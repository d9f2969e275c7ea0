import type { MonthStep } from './steps';

export const monthOf = (atMs: number): string => new Date(atMs).toISOString().slice(0, 7);

/** What is posted while its month is closed belongs to the next open one. */
export class Months {
  readonly postings: { atMs: number; month: string; nanos: bigint }[] = [];
  private readonly closed = new Set<string>();

  constructor(private readonly clock: { nowMs: number }) {}

  post(nanos: bigint): void {
    const atMs = this.clock.nowMs;
    let month = monthOf(atMs);
    while (this.closed.has(month)) month = after(month);
    this.postings.push({ atMs, month, nanos });
  }

  /** Closing gives the month's total. */
  apply({ kind, month }: MonthStep): string {
    if (kind === 'reopen-month') return this.reopen(month);
    if (month > monthOf(this.clock.nowMs)) return 'invalid_request';
    this.closed.add(month);
    const own = this.postings.filter((posting) => posting.month === month);
    return `closed ${own.reduce((total, { nanos }) => total + nanos, 0n)}`;
  }

  private reopen(month: string): string {
    if (!this.closed.has(month)) return 'ok';
    if (month < monthOf(this.clock.nowMs) || this.closed.has(after(month))) return 'month_closed';
    this.closed.delete(month);
    for (const posting of this.postings) {
      if (posting.month === after(month) && monthOf(posting.atMs) <= month) posting.month = month;
    }
    return 'ok';
  }
}

function after(month: string): string {
  const first = new Date(month);
  return monthOf(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1));
}
