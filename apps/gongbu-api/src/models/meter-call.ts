import { Refusal } from '@hubu/contracts';
import { HubuUnavailableError, type Admission, type Outcome } from '@hubu/executor';
import { leaveRoom } from '@hubu/service';
import { v7 as uuid } from 'uuid';
import { admitCall } from './admission/admit-call';
import { unavailable } from './admission/ask-hubu';
import type { Call } from './call';
import type { Meter } from './meter';
import { estimateFor } from './receipts';
import { refuse, type ModelRefusal } from './refusals';
import { Relay } from './upstream/relay';
import { answerAsSandbox } from './upstream/sandbox';
import { SANDBOX } from './upstream/upstreams';

const NOT_STARTED = refuse(
  'storage_unavailable',
  'the call could not be recorded, so nothing was sent; send it again shortly',
);

const INTERRUPTED = refuse(
  'outcome_unknown',
  'Gongbu failed while the call was with the provider, which may have billed it. Do not resend it',
);

const CLIENT_LEFT: Outcome = {
  verdict: 'unbilled',
  failure: { code: 'client_left', message: 'The client left before the call was sent.' },
};

/** Takes a call through the executor's procedure: hold and claim, send once, settle. */
export async function meterCall(meter: Meter, call: Call): Promise<ModelRefusal | undefined> {
  const { executor, inFlight, storedObjects, transport } = meter;
  const { visit } = call;
  const claimId = uuid();
  let held: Admission | undefined;
  let isSent = false;

  async function admit(): Promise<Admission | undefined> {
    const admitted = await admitCall(meter, call, claimId).catch((error: unknown) => {
      if (!(error instanceof HubuUnavailableError)) throw error;
      if (!error.mayHaveArrived) return unavailable(error);
      visit.refuse(unavailable(error));
      throw error;
    });
    if (admitted instanceof Refusal) {
      visit.refuse(admitted);
      return undefined;
    }
    if (!admitted) return undefined;

    visit.nameAuthorization(admitted.authorization_id);
    inFlight.begin(admitted.account_id);
    const heldUnits = BigInt(admitted.held_units);
    return (held = {
      accountId: admitted.account_id,
      heldUnits,
      claimExpiresAt: admitted.claim_expires_at,
      estimate: estimateFor(call, { claimId, heldUnits }),
    });
  }

  async function send(): Promise<Outcome> {
    leaveRoom(visit.request);
    if (visit.isOver || !held) return CLIENT_LEFT;
    isSent = true;
    const relay = new Relay(call, { claimId, heldUnits: held.heldUnits });
    if (call.upstream === SANDBOX) answerAsSandbox(call, claimId, relay);
    else transport.send(call, relay);
    const outcome = await relay.outcome;
    return { ...outcome, records: storedObjects.recordsFor(call, relay.reading, held.accountId) };
  }

  const timeoutMs = meter.config.GONGBU_MODEL_SILENCE_MS;
  await executor
    .perform(claimId, { admit, send, timeoutMs, requestId: visit.requestId })
    .finally(() => held && inFlight.end(held.accountId));
  if (visit.isOver) return undefined;
  return isSent ? INTERRUPTED : NOT_STARTED;
}
