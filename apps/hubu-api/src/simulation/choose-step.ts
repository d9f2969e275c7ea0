import type { Model } from './model';
import { AGENTS, OWNER, POOLS, type Ask, type Step } from './steps';
import type { Known, World } from './world';

export interface Dice {
  /** A whole number from 0 up to but not including `bound`. */
  below(bound: number): number;
}

export function pick<Item>(dice: Dice, items: readonly Item[]): Item {
  return items[dice.below(items.length)] as Item;
}

const RECENT = 24;

/** Any step whose ids are known, in whatever state it will find them: most orders are wrong ones. */
export function chooseStep(dice: Dice, world: World, model: Model, sent: readonly Step[]): Step {
  const roll = dice.below(100);
  if (roll < 12 && sent.length > 0) return pick(dice, sent.slice(-RECENT * 8));
  if (roll < 18) return chooseAdministration(dice, model);

  const known = [...world.known.values()];
  const target = pick(dice, dice.below(5) > 0 ? known.slice(-RECENT) : known);
  return (roll >= 42 && target && chooseFollowUp(dice, target)) || chooseAsk(dice, sent.length);
}

function chooseAsk(dice: Dice, count: number): Step {
  // Nearby keys collide, which gives revisions and conflicts.
  const key = `key-${Math.floor(count / 8) + dice.below(3)}`;
  const cents = BigInt(1 + dice.below(dice.below(3) > 0 ? 400 : 900));
  const pays = dice.below(8) === 0;
  const units = cents * 10_000n + (pays || dice.below(2) ? 0n : BigInt(dice.below(10_000)));
  const ask = { agent: pick(dice, Object.keys(AGENTS)), key, units };
  return { kind: pays ? 'pay' : 'authorize', ask };
}

function chooseFollowUp(
  dice: Dice,
  { ask, decision, claimId, postingId }: Known,
): Step | undefined {
  const nanos = chooseCost(dice, ask);
  const late = dice.below(4) === 0;
  const maybe = dice.below(3) > 0 ? nanos : null;
  const options: (Step | false | null | undefined | '')[] = [
    decision.approval && { kind: dice.below(4) > 0 ? 'approve' : 'decline', ask },
    decision.auth_token_id && { kind: dice.below(8) > 0 ? 'claim' : 'void', ask },
    ask.units % 10_000n === 0n && dice.below(8) === 0 && { kind: 'pay', ask },
    claimId && { kind: 'settle', ask, nanos, late },
    claimId &&
      (dice.below(2) ? { kind: 'release', ask, late } : { kind: 'settle', ask, nanos, late }),
    claimId && { kind: dice.below(2) ? 'report' : 'reconcile', ask, nanos: maybe },
    postingId && { kind: 'correct', ask, nanos, key: `correction-${dice.below(4)}` },
  ];
  return pick(dice, options.filter(Boolean) as Step[]);
}

/** Mostly within the hold, with the edges and an overrun often enough. */
function chooseCost(dice: Dice, { units }: Ask): bigint {
  const most = units * 1000n;
  const within = (most * BigInt(dice.below(1000))) / 1001n;
  return pick(dice, [within, within, within, 0n, most, most + 1n, most * 2n]);
}

function chooseAdministration(dice: Dice, model: Model): Step {
  const limit = pick(dice, Object.keys({ ...AGENTS, ...POOLS }));
  const units = BigInt(1 + dice.below(60)) * 1_000_000n;
  const subject = dice.below(6) > 0 ? limit : OWNER;
  const member = { agent: pick(dice, Object.keys(AGENTS)), pool: pick(dice, Object.keys(POOLS)) };
  const revision = Math.max(1, model.revisionOf(limit) - (dice.below(4) === 0 ? 1 : 0));
  return pick<Step>(dice, [
    { kind: 'top-up', limit, units, key: `top-up-${dice.below(12)}` },
    { kind: 'set-limit', limit, units: units * 3n, revision },
    { kind: dice.below(12) === 0 ? 'freeze' : 'unfreeze', subject },
    { kind: dice.below(12) === 0 ? 'freeze' : 'unfreeze', subject },
    { kind: dice.below(3) > 0 ? 'join' : 'leave', ...member },
  ]);
}
