import { Refusal } from '@hubu/contracts';
import type { Call } from '../call';
import { mostInputTokens, worstUnits } from '../cost/worst-cost';
import type { Meter } from '../meter';
import type { ModelRefusal } from '../refusals';
import { admit, check, refusalFor, willFitLater, type Admitted, type Declined } from './ask-hubu';
import { countInput } from './count-input';

/** Holds may be another replica's, or about to be settled, so there is always this much patience. */
const UNSEEN_CALLS_WAIT_MS = 2000;

/** An agent that asks again after an approval has usually added a little to its prompt. */
const APPROVAL_HEADROOM_TOKENS = 2000;

type Verdict = Admitted | Declined | ModelRefusal;

/**
 * Holds a call's worst cost, never less. Before a refusal is recorded it has the input counted,
 * and waits for calls in flight. Gives nothing if the client left meanwhile.
 */
export async function admitCall(
  meter: Meter,
  call: Call,
  claimId: string,
): Promise<Admitted | ModelRefusal | undefined> {
  const { demand, visit } = call;
  const mostTokens = mostInputTokens(demand, call.bodyBytes);
  let tokens = mostTokens;
  const units = (): bigint => worstUnits(demand, tokens);
  const ask = (tentative: boolean): Promise<Verdict> =>
    admit(meter, call, { claimId, units: units(), tentative });

  let verdict = await ask(true);
  if (isDeclined(verdict) && (await couldCountingHelp(meter, call))) {
    tokens = Math.min(mostTokens, (await countInput(meter, call)) ?? mostTokens);
    if (tokens < mostTokens) verdict = await ask(true);
  }

  const startedAt = Date.now();
  let sawCallsAt = startedAt;
  while (isDeclined(verdict) && willFitLater(verdict, units()) && !visit.isOver) {
    const now = Date.now();
    const whose = verdict.limit_reached?.kind === 'pool' ? undefined : verdict.account_id;
    if (meter.inFlight.has(whose)) sawCallsAt = now;
    if (now - sawCallsAt >= UNSEEN_CALLS_WAIT_MS) break;
    if (now - startedAt >= meter.config.GONGBU_HOLD_WAIT_MS) break;
    await meter.inFlight.nextChance(verdict.account_id);
    verdict = await ask(true);
  }

  if (isDeclined(verdict)) {
    if (visit.isOver) return undefined;
    if (verdict.cause === 'needs_approval') {
      tokens = Math.min(mostTokens, tokens + APPROVAL_HEADROOM_TOKENS);
    }
    verdict = await ask(false);
  }
  if (!isDeclined(verdict)) return verdict as Admitted | ModelRefusal;
  if (verdict.authorization_id) visit.nameAuthorization(verdict.authorization_id);
  return refusalFor(verdict, units());
}

function isDeclined(verdict: Verdict): verdict is Declined {
  return !(verdict instanceof Refusal) && verdict.outcome === 'declined';
}

/** Counting shows the provider the prompt, so a call that fails even with no input is not counted. */
async function couldCountingHelp(meter: Meter, call: Call): Promise<boolean> {
  if (!call.api.counting) return false;
  const leastUnits = worstUnits(call.demand, 0);
  const verdict = await check(meter, call, leastUnits);
  if (verdict instanceof Refusal) return false;
  return verdict.outcome === 'fits' || willFitLater(verdict, leastUnits);
}
