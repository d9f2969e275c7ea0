import { inspect } from 'node:util';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { INSTALLATION } from '../access/authenticate';
import { Caller } from '../access/caller';
import { createApi } from '../app';
import { systemSources } from '../books/ids';
import { present } from '../books/present';
import { createWriter } from '../books/writer';
import { tables } from '../generated';
import type { Hubu } from '../hubu';
import { openHubu } from '../open-hubu';
import { lapseWhatIsDue } from '../spend/lapse';
import { sweep } from '../spend/sweep';
import { audit } from './audit';
import { callHandler } from './call-handler';
import { chooseStep, pick, type Dice } from './choose-step';
import { Model } from './model';
import { APPROVAL_SECONDS, HOLD_SECONDS, LEASE_SECONDS, type Step } from './steps';
import { FailedWrite, LostCommit, unreliable } from './unreliable-database';
import { World } from './world';
import { NO_WEBHOOKS } from './no-webhooks';

export const COMMANDS_PER_EPISODE = 1000;

const START_MS = Date.UTC(2100, 0);
const MAX_GROUP = 24;
/** In seconds. Those that equal a lifetime land on the very millisecond that it ends. */
const JUMPS = [0, 0, 0, 1, 5, 20, 60, HOLD_SECONDS, APPROVAL_SECONDS, LEASE_SECONDS, 3600];

/** How often each kind of step got each answer. */
export type Coverage = Map<string, number>;

interface Stage {
  hubu: Hubu;
  clock: { nowMs: number };
  faults: { dice?: Dice };
  coverage: Coverage;
}

/** Runs an episode for each seed, on an owner of its own. Rejects, naming the seed, on a fault. */
export async function simulate(databaseUrl: string, seeds: Iterable<number>): Promise<Coverage> {
  const clock = { nowMs: START_MS };
  const faults: Stage['faults'] = {};
  const sources = { ...systemSources, nowMs: () => clock.nowMs };
  const leases = {
    authorization_ttl_seconds: HOLD_SECONDS,
    default_lease_profile: 'default',
    lease_profiles: { default: { claim_ttl_seconds: LEASE_SECONDS } },
  };
  const opened = await openHubu(
    { ...NO_WEBHOOKS, databaseUrl, leases, approvalTtlSeconds: APPROVAL_SECONDS },
    sources,
  );
  const database = unreliable(opened.database, () => faults.dice);
  const writer = createWriter({ ...opened, database, catchUp: lapseWhatIsDue });
  const stage: Stage = { hubu: { ...opened, writer }, clock, faults, coverage: new Map() };
  try {
    for (const seed of seeds) {
      await runEpisode(stage, seed).catch((cause: Error) => {
        throw new Error(`seed ${seed} failed: ${cause.message}`, { cause });
      });
    }
  } finally {
    await opened.database.close();
  }
  return stage.coverage;
}

async function runEpisode(stage: Stage, seed: number): Promise<void> {
  const { hubu, clock, faults } = stage;
  const random = xoroshiro128plus(seed);
  const dice: Dice = { below: (bound) => uniformInt(random, 0, Math.max(bound - 1, 0)) };
  const model = new Model();
  // Two midnights on, so that a seed meets the same times of day whatever ran before it.
  clock.nowMs = model.nowMs = clock.nowMs - (clock.nowMs % 86_400_000) + 2 * 86_400_000;
  const { world, ownerId } = await newWorld(hubu);

  faults.dice = dice;
  const sent: Step[] = [];
  while (sent.length < COMMANDS_PER_EPISODE) {
    const size = Math.min(1 + dice.below(MAX_GROUP), COMMANDS_PER_EPISODE - sent.length);
    const group = Array.from({ length: size }, () => chooseStep(dice, world, model, sent));
    sent.push(...group);
    const attemptsBefore = model.attempts.size;
    await runGroup(stage, world, model, group);
    await learnPostings(hubu, world, ownerId);

    // Once something is stored, a clock that goes back must not take the owner's time with it.
    const goesBack = model.attempts.size > attemptsBefore && dice.below(8) === 0;
    const jumpSeconds = dice.below(100) === 0 ? 86_400 : pick(dice, JUMPS);
    clock.nowMs = model.nowMs + jumpSeconds * (goesBack ? -1000 : 1000);
    model.nowMs = Math.max(model.nowMs, clock.nowMs);
  }
  faults.dice = undefined;

  clock.nowMs = model.nowMs;
  await sweep(hubu, new AbortController().signal);
  await audit(hubu.database.reader, ownerId, world, model);
}

/** The steps are queued together, so they share batches, and are decided in their order. */
async function runGroup(stage: Stage, world: World, model: Model, group: Step[]): Promise<void> {
  const answers = await Promise.allSettled(group.map((step) => world.perform(step)));
  for (const [index, answer] of answers.entries()) {
    const step = present(group[index]);
    if (answer.status === 'fulfilled') {
      const expected = model.apply(step);
      if (answer.value !== expected) {
        throw new Error(`${inspect(step)} gave ${answer.value}, not ${expected}`);
      }
      const seen = `${step.kind} ${expected}`;
      stage.coverage.set(seen, (stage.coverage.get(seen) ?? 0) + 1);
    } else if (answer.reason instanceof LostCommit) {
      if (answer.reason.committed) model.apply(step);
    } else if (!(answer.reason instanceof FailedWrite)) {
      throw answer.reason;
    }
  }
}

async function newWorld(hubu: Hubu): Promise<{ world: World; ownerId: string }> {
  const secrets = { auth: 'auth', approval: 'approval', reconciliation: 'reconciliation' };
  const { handlers } = createApi(hubu, { secrets, sourceCommit: '' });
  const installation = async (): Promise<Caller> => {
    const [row] = await hubu.database.reader.find(tables.credential, ['id'], [[INSTALLATION]]);
    return new Caller(present(row));
  };
  await callHandler(handlers, await installation(), 'initOwner', {});
  const caller = await installation();
  const world = new World(handlers, caller);
  await world.setUp();
  return { world, ownerId: caller.ownerId };
}

/** A settlement's reply does not name its posting, which a correction needs. */
async function learnPostings({ database }: Hubu, world: World, ownerId: string): Promise<void> {
  const latest = await database.reader.select(
    tables.posting,
    `WHERE "ownerId" = ? ORDER BY "position" DESC LIMIT ${MAX_GROUP}`,
    [ownerId],
  );
  for (const known of world.known.values()) {
    if (!known.claimId || known.postingId) continue;
    known.postingId = latest.find((row) => row.authorizationId === known.decision.decision_id)?.id;
  }
}
