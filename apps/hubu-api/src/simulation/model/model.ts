import { isIn, usageOf, type Attempt, type Usage } from './attempt';
import { Limits } from './limits';
import { Months } from './months';
import { DAY_MS, LEASE_MS, type Receipt } from './steps';

/**
 * One owner's money, worked out the slow and obvious way. Nothing in this folder shares code with
 * the rules that it judges.
 */
export class Model {
  readonly attempts: Attempt[] = [];
  readonly limits = new Limits(this, this.attempts);
  readonly months = new Months(this);

  constructor(public nowMs: number) {}

  /** What each period that was ever held from has consumed and frozen. */
  usage(): Map<string, Usage> {
    const periods = new Set(this.attempts.flatMap(({ periods }) => periods));
    return new Map([...periods].map((each) => [each, usageOf(this.attempts, each, this.nowMs)]));
  }

  isIn(attempt: Attempt, state: Attempt['state']): boolean {
    return isIn(attempt, state, this.nowMs);
  }

  /** It stays denied unless something else is made of it. */
  add({ agent, units }: Pick<Attempt, 'agent' | 'units'>, own: Partial<Attempt>): Attempt {
    const blank = { endsMs: 0, periods: [], frozen: 0n, bill: 0n, corrections: new Map() };
    const attempt: Attempt = { agent, units, state: 'denied', ...blank, ...own };
    this.attempts.push(attempt);
    return attempt;
  }

  hold(attempt: Attempt, forMs: number): void {
    const periods = this.limits.periodsOver(attempt.agent);
    const endsMs = this.nowMs + forMs;
    Object.assign(attempt, { state: 'held', periods, endsMs, frozen: attempt.units });
  }

  claim(attempt: Attempt, claimedBy: Attempt['claimedBy']): void {
    const endsMs = this.nowMs + (claimedBy === 'executor' ? DAY_MS : LEASE_MS);
    Object.assign(attempt, { state: 'claimed', claimedBy, endsMs });
  }

  /** Ends a hold at a cost, or at none. */
  end(attempt: Attempt, receipt: Receipt | null): void {
    attempt.state = receipt ? 'settled' : 'released';
    if (!receipt) return;
    attempt.receipt = attempt.standing = receipt;
    this.bill(attempt, receipt.nanos);
  }

  bill(attempt: Attempt, nanos: bigint): void {
    this.months.post(nanos - attempt.bill);
    attempt.bill = nanos;
  }
}
