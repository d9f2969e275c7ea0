import {
  AGENTS,
  ALLOWED_UNITS,
  APPROVAL_SECONDS,
  ASKED_UNITS,
  askId,
  HOLD_SECONDS,
  LEASE_SECONDS,
  OWNER,
  POOLS,
  type Ask,
  type Step,
} from './steps';

interface Attempt extends Ask {
  state: 'pending' | 'denied' | 'held' | 'claimed' | 'settled' | 'released';
  /** When a pending request, a hold or a lease runs out. */
  endsMs: number;
  /** The periods that it was taken from, each as `limit/number`. */
  periods: string[];
  verdict?: 'approve' | 'decline';
  wasClaimed?: boolean;
  reported?: boolean;
  reconciled?: boolean;
  /** The most that it has had frozen. */
  frozen: bigint;
  receipt?: bigint;
  corrections: Map<string, bigint>;
  bill: bigint;
}

type StepOf<Kind> = Step & { kind: Kind };

const PERIOD_MS = { hour: 3_600_000, day: 86_400_000 };
const roundUp = (nanos: bigint): bigint => (nanos + 999n) / 1000n;

/**
 * What Hubu should answer, worked out the slow and obvious way. It shares no code with the rules,
 * and keeps no balance: whatever is used is added up afresh from the attempts.
 */
export class Model {
  nowMs = 0;
  readonly attempts = new Map<string, Attempt>();
  private readonly limits = structuredClone({ ...AGENTS, ...POOLS });
  private readonly versions = new Map(Object.keys(this.limits).map((name) => [name, [-1n]]));
  private readonly topUps = new Map<string, { period: string | null; units: bigint }>();
  private readonly members = new Set<string>();
  private readonly freezes = new Set<string>();

  /** Applies the step, and gives the decision, `ok` or the code of the refusal. */
  apply(step: Step): string {
    switch (step.kind) {
      case 'authorize':
      case 'pay':
        return this.ask(step.ask, step.kind === 'pay');
      case 'top-up':
        return this.topUp(step);
      case 'set-limit':
        return this.setLimit(step);
      case 'freeze':
      case 'unfreeze':
        this.freezes[step.kind === 'freeze' ? 'add' : 'delete'](step.subject);
        return 'ok';
      case 'join':
      case 'leave':
        this.members[step.kind === 'join' ? 'add' : 'delete'](`${step.agent}/${step.pool}`);
        return 'ok';
      default:
        return this.advance(this.attempts.get(askId(step.ask)) as Attempt, step);
    }
  }

  /** What each period that was ever held from has consumed and frozen. */
  usage(): Map<string, { consumed: bigint; frozen: bigint }> {
    const periods = new Set([...this.attempts.values()].flatMap(({ periods }) => periods));
    return new Map([...periods].map((period) => [period, this.usageOf(period)]));
  }

  revisionOf(limit: string): number {
    return this.versions.get(limit)?.length ?? 0;
  }

  private ask(ask: Ask, pays: boolean): string {
    let attempt = this.attempts.get(askId(ask));
    if (!attempt) {
      const earlier = [...this.attempts.values()].filter(
        ({ agent, key }) => agent === ask.agent && key === ask.key,
      );
      if (earlier.some((each) => this.decisionOf(each) !== 'deny')) return 'operation_conflict';
      const blank = { endsMs: 0, periods: [], frozen: 0n, bill: 0n, corrections: new Map() };
      attempt = { ...ask, ...blank, state: 'denied' };
      this.attempts.set(askId(ask), attempt);
      if (ask.units <= ALLOWED_UNITS) this.hold(attempt, HOLD_SECONDS);
      else if (ask.units <= ASKED_UNITS && !this.isFrozen(ask.agent)) {
        Object.assign(attempt, { state: 'pending', endsMs: this.nowMs + APPROVAL_SECONDS * 1000 });
      }
    }
    if (pays && this.isIn(attempt, 'held')) {
      if (this.isFrozen(ask.agent)) return 'spending_frozen';
      Object.assign(attempt, { state: 'settled', bill: ask.units * 1000n });
    }
    return this.decisionOf(attempt);
  }

  private hold(attempt: Attempt, seconds: number): string {
    if (this.isFrozen(attempt.agent)) return 'spending_frozen';
    const limits = this.limitsOver(attempt.agent);
    if (limits.some((name) => this.left(name) < attempt.units))
      return 'approval_budget_insufficient';
    const periods = limits.map((name) => this.periodOf(name));
    const endsMs = this.nowMs + seconds * 1000;
    Object.assign(attempt, { state: 'held', periods, endsMs, frozen: attempt.units });
    return 'allow';
  }

  private advance(attempt: Attempt, step: Step): string {
    switch (step.kind) {
      case 'approve':
      case 'decline':
        return this.resolve(attempt, step.kind);
      case 'void':
        if (this.isIn(attempt, 'held')) attempt.state = 'released';
        return attempt.state === 'released' && !attempt.wasClaimed
          ? 'ok'
          : 'authorization_not_voidable';
      case 'claim':
        return this.claim(attempt);
      case 'settle':
      case 'release':
        return this.finalize(attempt, step.kind === 'settle' ? step.nanos : null, step.late);
      case 'report':
        if (attempt.state !== 'claimed') return `claim_${attempt.state}`;
        attempt.reported = true;
        if (roundUp(step.nanos ?? 0n) > attempt.frozen) attempt.frozen = roundUp(step.nanos ?? 0n);
        return 'ok';
      case 'reconcile':
        return this.reconcile(attempt, step.nanos);
      default:
        return this.correct(attempt, step as StepOf<'correct'>);
    }
  }

  private resolve(attempt: Attempt, verdict: 'approve' | 'decline'): string {
    if (attempt.verdict) {
      return attempt.verdict === verdict ? this.decisionOf(attempt) : 'approval_already_resolved';
    }
    if (!this.isIn(attempt, 'pending')) return 'approval_expired';
    const answer = verdict === 'approve' ? this.hold(attempt, 86_400) : 'deny';
    if (answer === 'deny') attempt.state = 'denied';
    if (answer === 'allow' || answer === 'deny') attempt.verdict = verdict;
    return answer;
  }

  private claim(attempt: Attempt): string {
    if (attempt.wasClaimed) return 'ok';
    if (attempt.state !== 'held') return 'spend_auth_token_unusable';
    if (!this.isIn(attempt, 'held')) return 'spend_auth_token_expired';
    if (this.isFrozen(attempt.agent)) return 'spending_frozen';
    const endsMs = this.nowMs + LEASE_SECONDS * 1000;
    Object.assign(attempt, { state: 'claimed', wasClaimed: true, endsMs });
    return 'ok';
  }

  private finalize(attempt: Attempt, nanos: bigint | null, late: boolean): string {
    if (attempt.state !== 'claimed') return this.repeat(attempt, nanos, `claim_${attempt.state}`);
    if (!late && !this.isIn(attempt, 'claimed')) return 'claim_expired';
    if (roundUp(nanos ?? 0n) > attempt.units) return 'cost_exceeds_authorization';
    return this.end(attempt, nanos);
  }

  private reconcile(attempt: Attempt, nanos: bigint | null): string {
    if (attempt.reconciled) return this.repeat(attempt, nanos, 'reconciliation_conflict');
    const inDoubt =
      attempt.state === 'claimed' && (attempt.reported || this.nowMs >= attempt.endsMs);
    if (!inDoubt) return 'reconciliation_not_required';
    attempt.reconciled = true;
    return this.end(attempt, nanos);
  }

  private end(attempt: Attempt, nanos: bigint | null): string {
    if (nanos === null) attempt.state = 'released';
    else Object.assign(attempt, { state: 'settled', receipt: nanos, bill: nanos });
    return 'ok';
  }

  private repeat(attempt: Attempt, nanos: bigint | null, ifOpposite: string): string {
    if ((nanos === null) !== (attempt.state === 'released')) return ifOpposite;
    return nanos === null || nanos === attempt.receipt ? 'ok' : 'receipt_conflict';
  }

  private correct(attempt: Attempt, { key, nanos }: StepOf<'correct'>): string {
    const earlier = attempt.corrections.get(key);
    if (earlier !== undefined) return earlier === nanos ? 'ok' : 'correction_conflict';
    attempt.corrections.set(key, nanos);
    attempt.bill = nanos;
    return 'ok';
  }

  private topUp({ limit, key, units }: StepOf<'top-up'>): string {
    const earlier = this.topUps.get(`${limit}/${key}`);
    if (earlier) return earlier.units === units ? 'ok' : 'top_up_conflict';
    const stored = this.limits[limit];
    const period = stored?.every ? this.periodOf(limit) : null;
    this.topUps.set(`${limit}/${key}`, { period, units });
    if (stored && !period) {
      stored.units += units;
      this.versions.get(limit)?.push(stored.units);
    }
    return 'ok';
  }

  private setLimit({ limit, revision, units }: StepOf<'set-limit'>): string {
    const versions = this.versions.get(limit) ?? [];
    if (versions[revision] === units) return 'ok';
    if (revision !== versions.length) return 'budget_revision_conflict';
    const stored = this.limits[limit] ?? { units };
    if (this.left(limit) - stored.units + units < 0n) return 'budget_limit_below_committed';
    versions.push((stored.units = units));
    return 'ok';
  }

  private isIn(attempt: Attempt, state: Attempt['state']): boolean {
    return attempt.state === state && this.nowMs < attempt.endsMs;
  }

  private decisionOf(attempt: Attempt): string {
    if (attempt.periods.length > 0) return 'allow';
    return this.isIn(attempt, 'pending') ? 'needs_approval' : 'deny';
  }

  private limitsOver(agent: string): string[] {
    const names = new Set(
      Object.keys(POOLS).filter((pool) => this.members.has(`${agent}/${pool}`)),
    );
    for (const name of names) names.add(POOLS[name]?.parent ?? name);
    return [agent, ...names];
  }

  private isFrozen(agent: string): boolean {
    return [OWNER, ...this.limitsOver(agent)].some((name) => this.freezes.has(name));
  }

  private periodOf(limit: string): string {
    const every = this.limits[limit]?.every;
    const startMs = every ? this.nowMs - (this.nowMs % PERIOD_MS[every]) : 0;
    return `${limit}/${startMs / 60_000}`;
  }

  private usageOf(period: string): { consumed: bigint; frozen: bigint } {
    const usage = { consumed: 0n, frozen: 0n };
    for (const attempt of this.attempts.values()) {
      if (!attempt.periods.includes(period)) continue;
      usage.consumed += roundUp(attempt.bill);
      if (attempt.state === 'claimed' || this.isIn(attempt, 'held')) usage.frozen += attempt.frozen;
    }
    return usage;
  }

  private left(limit: string): bigint {
    const period = this.periodOf(limit);
    const { consumed, frozen } = this.usageOf(period);
    let left = (this.limits[limit]?.units ?? 0n) - consumed - frozen;
    for (const topUp of this.topUps.values()) if (topUp.period === period) left += topUp.units;
    return left;
  }
}
