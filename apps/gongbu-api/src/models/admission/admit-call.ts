import { Refusal } from '@hubu/contracts';
import type { Call } from '../call';
import { ampleLimits, fitLimits, isCramped, leastLimits } from '../cost/fit';
import type { Limits } from '../cost/limits';
import { mostInputTokens, worstUnits } from '../cost/worst-cost';
import type { Meter } from '../meter';
import type { ModelRefusal } from '../refusals';
import {
  admit,
  availableUnits,
  check,
  refusalFor,
  unitsLater,
  willFitLater,
  type Admitted,
  type Declined,
} from './ask-hubu';
import { countInput } from './count-input';

/** Holds may be another replica's, or about to be settled, so there is always this much patience. */
const UNSEEN_CALLS_WAIT_MS = 2000;

/** How often a lowered call asks again because another call took the money first. */
const MAX_RACES = 32;

/** A call that has its hold, and the limits that the hold covers. */
export interface Held extends Admitted {
  limits: Limits;
}

type Verdict = Held | Declined | ModelRefusal;

/**
 * Holds a call's worst cost, never less. If that much cannot be had, it has the input counted,
 * lowers the call's limits, and waits for calls in flight, before a refusal is recorded. Gives
 * nothing if the client left meanwhile.
 */
export async function admitCall(
  meter: Meter,
  call: Call,
  claimId: string,
): Promise<Held | ModelRefusal | undefined> {
  const { demand, visit } = call;
  let inputTokens = mostInputTokens(demand, call.bodyBytes);
  const unitsAt = (limits: Limits): bigint => worstUnits(demand, inputTokens, limits);
  const fit = (units: bigint): Limits | undefined => fitLimits(demand, inputTokens, units);
  async function ask(limits: Limits, tentative = true): Promise<Verdict> {
    const verdict = await admit(meter, call, { claimId, units: unitsAt(limits), tentative });
    return verdict instanceof Refusal || isDeclined(verdict) ? verdict : { ...verdict, limits };
  }

  let limits = demand.asked;
  let verdict = await ask(limits);
  if (isDeclined(verdict) && (await couldCountingHelp(meter, call))) {
    const counted = await countInput(meter, call);
    if (counted !== undefined && counted < inputTokens) {
      inputTokens = counted;
      verdict = await ask(limits);
    }
  }

  const wait = waitingFor(meter);
  for (let races = 0; isDeclined(verdict) && !visit.isOver && races < MAX_RACES; races++) {
    const ample = ampleLimits(demand, limits);
    const fitted = fit(availableUnits(verdict));
    const later = !fitted || isCramped(demand, fitted) ? fit(unitsLater(verdict)) : undefined;
    const gainsByWaiting = (later?.outputTokens ?? -1) > (fitted?.outputTokens ?? -1);

    if (verdict.cause !== 'budget' && unitsAt(ample) < unitsAt(limits)) {
      limits = ample;
    } else if (gainsByWaiting && (await wait(verdict))) {
      [limits, races] = [demand.asked, 0];
    } else {
      const lower = fitted ?? leastLimits(demand);
      if (unitsAt(lower) >= unitsAt(limits)) break;
      limits = lower;
    }
    verdict = await ask(limits);
  }

  if (isDeclined(verdict)) {
    if (visit.isOver) return undefined;
    verdict = await ask(limits, false);
  }
  if (!isDeclined(verdict)) return verdict;
  if (verdict.authorization_id) visit.nameAuthorization(verdict.authorization_id);
  return refusalFor(verdict, unitsAt(limits));
}

function isDeclined(verdict: Admitted | Declined | ModelRefusal): verdict is Declined {
  return !(verdict instanceof Refusal) && verdict.outcome === 'declined';
}

/** Gives a way to wait for the next hold to end, which says false once patience has run out. */
function waitingFor({ config, inFlight }: Meter): (declined: Declined) => Promise<boolean> {
  const startedAt = performance.now();
  let sawCallsAt = startedAt;
  return async ({ account_id, limit_reached }) => {
    const now = performance.now();
    if (inFlight.has(limit_reached?.kind === 'pool' ? undefined : account_id)) sawCallsAt = now;
    if (now - sawCallsAt >= UNSEEN_CALLS_WAIT_MS) return false;
    if (now - startedAt >= config.GONGBU_HOLD_WAIT_MS) return false;
    await inFlight.nextChance(account_id);
    return true;
  };
}

/** Counting shows the provider the prompt, so a call that fails even with no input is not counted. */
async function couldCountingHelp(meter: Meter, call: Call): Promise<boolean> {
  if (!call.api.counting) return false;
  const leastUnits = worstUnits(call.demand, 0, leastLimits(call.demand));
  const verdict = await check(meter, call, leastUnits);
  if (verdict instanceof Refusal) return false;
  return verdict.outcome === 'fits' || willFitLater(verdict, leastUnits);
}
