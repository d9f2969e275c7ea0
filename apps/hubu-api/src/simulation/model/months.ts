import type { MonthStep } from './steps';

export const monthOf = (atMs: number): string => new Date(atMs).toISOString().slice(0, 7);

/** What is posted while its month is closed belongs to the next. */
export class Months {
  private readonly closed = new Set<string>();
  private readonly postings: { month: string; nanos: bigint }[] = [];

  constructor(private readonly clock: { nowMs: number }) {}

  post(nanos: bigint): void {
    const month = monthOf(this.clock.nowMs);
    this.postings.push({ month: this.closed.has(month) ? this.next() : month, nanos });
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
    if (month !== monthOf(this.clock.nowMs)) return 'month_closed';
    this.closed.delete(month);
    const next = this.next();
    for (const posting of this.postings) if (posting.month === next) posting.month = month;
    return 'ok';
  }

  private next(): string {
    const now = new Date(this.clock.nowMs);
    return monthOf(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1));
  }
}
