// What the simulator can do, in terms that the model and the real service both understand.

/** One revision of an operation. Here revisions differ only by their amount, in millionths. */
export interface Ask {
  agent: string;
  key: string;
  units: bigint;
}

/** A cost has nine places, so that most have to be rounded. */
export type Step =
  | { kind: 'authorize' | 'pay' | 'approve' | 'decline' | 'void' | 'claim'; ask: Ask }
  | { kind: 'release'; ask: Ask; late: boolean }
  | { kind: 'settle'; ask: Ask; late: boolean; nanos: bigint }
  | { kind: 'report' | 'reconcile'; ask: Ask; nanos: bigint | null }
  | { kind: 'correct'; ask: Ask; key: string; nanos: bigint }
  | { kind: 'top-up'; limit: string; key: string; units: bigint }
  | { kind: 'set-limit'; limit: string; revision: number; units: bigint }
  | { kind: 'freeze' | 'unfreeze'; subject: string }
  | { kind: 'join' | 'leave'; agent: string; pool: string };

/** An agent's budget, named after the agent, or a pool. Periods are those of UTC. */
export interface Limit {
  units: bigint;
  every?: 'hour' | 'day';
  parent?: string;
}

export const OWNER = 'owner';
export const AGENTS: Record<string, Limit> = {
  ann: { units: 150_000_000n },
  bob: { units: 12_000_000n, every: 'hour' },
  cyd: { units: 30_000_000n, every: 'day' },
};
export const POOLS: Record<string, Limit> = {
  firm: { units: 300_000_000n },
  team: { units: 40_000_000n, every: 'day', parent: 'firm' },
  brake: { units: 10_000_000n, every: 'hour', parent: 'team' },
};

/** Policy allows up to the first, asks a person up to the second, and denies the rest. */
export const ALLOWED_UNITS = 5_000_000n;
export const ASKED_UNITS = 8_000_000n;

export const HOLD_SECONDS = 300;
export const LEASE_SECONDS = 900;
export const APPROVAL_SECONDS = 600;

export function askId({ agent, key, units }: Ask): string {
  return `${agent}/${key}/${units}`;
}
