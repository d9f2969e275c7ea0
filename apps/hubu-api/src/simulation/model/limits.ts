import { usageOf, type Attempt } from './attempt';
import { DAY_MS, HOUR_MS, OWNER, type Allowance, type LimitStep } from './steps';

/** An agent's budget, or a pool. */
export interface Limit {
  number: number;
  agent?: string;
  name?: string;
  parent?: Limit;
  every?: Allowance['every'];
  startMs: number;
  endMs: number;
  revoked?: boolean;
  /** The amount at each revision. */
  versions: bigint[];
  topUps: Map<string, { period?: string; units: bigint }>;
  members: Set<string>;
}

export interface Room {
  left: bigint;
  inFlight: bigint;
}

type StepOf<Kind> = LimitStep & { kind: Kind };

/** Budgets, pools and freezes: what decides whether an amount may be held. */
export class Limits {
  readonly all: Limit[] = [];
  readonly freezes = new Set<string | number>();

  constructor(
    private readonly clock: { nowMs: number },
    private readonly attempts: readonly Attempt[],
  ) {}

  apply(step: LimitStep): string {
    if (step.kind === 'open-budget') return this.openBudget(step);
    if (step.kind === 'open-pool') return this.openPool(step);
    if ('subject' in step) {
      if (typeof step.subject === 'number' && !this.pool(step.subject)) return 'pool_not_found';
      this.freezes[step.kind === 'freeze' ? 'add' : 'delete'](step.subject);
      return 'ok';
    }

    const limit = this.all[step.limit] as Limit;
    if (step.kind === 'top-up') return this.topUp(limit, step);
    if (step.kind === 'set-limit') return this.setLimit(limit, step);
    if (step.kind === 'revoke') return revoke(limit);
    if (!this.pool(step.limit)) return 'pool_not_found';
    if (!('agent' in step)) return this.deletePool(limit);
    limit.members[step.kind === 'join' ? 'add' : 'delete'](step.agent);
    return 'ok';
  }

  /** Why the agent cannot hold this amount now, if it cannot. */
  obstacle(agent: string, units: bigint): string | undefined {
    if (this.isFrozen(agent)) return 'frozen';
    const limits = this.over(agent, this.clock.nowMs);
    if (limits.length === 0) return 'no_budget';
    return limits.some((limit) => this.left(limit) < units) ? 'budget' : undefined;
  }

  /** What each limit over the agent has left, and has frozen for work under way. */
  roomsOver(agent: string): Room[] {
    const { nowMs } = this.clock;
    return this.over(agent, nowMs).map((limit) => {
      const { frozen, inDoubt } = usageOf(this.attempts, periodOf(limit, nowMs), nowMs);
      return { left: this.left(limit), inFlight: frozen - inDoubt };
    });
  }

  /** The periods that pay for what the agent spends at a moment. */
  periodsOver(agent: string, atMs = this.clock.nowMs): string[] {
    return this.over(agent, atMs).map((limit) => periodOf(limit, atMs));
  }

  isFrozen(agent: string): boolean {
    const pools = this.poolsOver(agent).map(({ number }) => number);
    return [OWNER, agent, ...pools].some((subject) => this.freezes.has(subject));
  }

  budgetOf(agent: string, atMs = this.clock.nowMs): Limit | undefined {
    return this.all.find(
      (each) => each.agent === agent && !each.revoked && each.startMs <= atMs && atMs < each.endMs,
    );
  }

  left(limit: Limit): bigint {
    const { nowMs } = this.clock;
    const period = periodOf(limit, nowMs);
    const { consumed, frozen } = usageOf(this.attempts, period, nowMs);
    let left = amountOf(limit) - consumed - frozen;
    for (const topUp of limit.topUps.values()) if (topUp.period === period) left += topUp.units;
    return left;
  }

  private over(agent: string, atMs: number): Limit[] {
    const budget = this.budgetOf(agent, atMs);
    return budget ? [budget, ...this.poolsOver(agent)] : [];
  }

  private poolsOver(agent: string): Limit[] {
    const pools = new Set(this.all.filter(({ members }) => members.has(agent)));
    for (const { parent } of pools) if (parent) pools.add(parent);
    return [...pools];
  }

  private pool(number: number): Limit | undefined {
    const limit = this.all[number];
    return limit?.name && !limit.revoked ? limit : undefined;
  }

  private openBudget(step: StepOf<'open-budget'>): string {
    const { agent, startMs = this.clock.nowMs, endMs = Infinity } = step;
    if (startMs >= endMs) return 'invalid_request';
    const others = this.all.filter((other) => other.agent === agent && !other.revoked);
    if (others.some((other) => other.startMs < endMs && startMs < other.endMs)) {
      return 'budget_overlap';
    }
    return this.add(step, { agent, startMs, endMs });
  }

  private openPool(step: StepOf<'open-pool'>): string {
    const parent = this.pool(step.parent ?? -1);
    if (step.parent !== undefined && !parent) return 'pool_not_found';
    if (this.all.some(({ name, revoked }) => name === step.name && !revoked)) {
      return 'pool_name_taken';
    }
    return this.add(step, { name: step.name, parent, startMs: this.clock.nowMs, endMs: Infinity });
  }

  private add(
    { units, every }: Allowance,
    own: Pick<Limit, 'agent' | 'name' | 'parent' | 'startMs' | 'endMs'>,
  ): string {
    const blank = { topUps: new Map(), members: new Set<string>() };
    this.all.push({ ...own, ...blank, number: this.all.length, every, versions: [units] });
    return 'ok';
  }

  private deletePool(pool: Limit): string {
    const hasPools = this.all.some(({ parent, revoked }) => parent === pool && !revoked);
    if (hasPools || pool.members.size > 0 || this.freezes.has(pool.number)) return 'pool_in_use';
    pool.revoked = true;
    return 'ok';
  }

  private topUp(limit: Limit, { key, units }: StepOf<'top-up'>): string {
    const earlier = limit.topUps.get(key);
    if (earlier) return earlier.units === units ? 'ok' : 'top_up_conflict';
    const ended = this.refuseEnded(limit);
    if (ended) return ended;
    limit.topUps.set(key, { period: limit.every && periodOf(limit, this.clock.nowMs), units });
    if (!limit.every) limit.versions.push(amountOf(limit) + units);
    return 'ok';
  }

  private setLimit(limit: Limit, { revision, units }: StepOf<'set-limit'>): string {
    if (limit.versions[revision] === units) return 'ok';
    const ended = this.refuseEnded(limit);
    if (ended) return ended;
    if (revision !== limit.versions.length) return 'budget_revision_conflict';
    if (this.left(limit) - amountOf(limit) + units < 0n) return 'budget_limit_below_committed';
    limit.versions.push(units);
    return 'ok';
  }

  private refuseEnded({ revoked, endMs }: Limit): string | undefined {
    if (revoked) return 'budget_revoked';
    return this.clock.nowMs >= endMs ? 'budget_expired' : undefined;
  }
}

export function amountOf({ versions }: Limit): bigint {
  return versions.at(-1) ?? 0n;
}

function revoke(limit: Limit): string {
  if (limit.name) return 'invalid_request';
  if (limit.revoked) return 'budget_revoked';
  limit.revoked = true;
  return 'ok';
}

/** Named by the limit's number and the minute that it starts. */
function periodOf({ number, every, startMs }: Limit, atMs: number): string {
  const at = new Date(Math.max(atMs, startMs));
  const starts = {
    hour: Number(at) - (Number(at) % HOUR_MS),
    day: Number(at) - (Number(at) % DAY_MS),
    month: Date.UTC(at.getUTCFullYear(), at.getUTCMonth()),
  };
  return `${number}/${every ? starts[every] / 60_000 : 0}`;
}
