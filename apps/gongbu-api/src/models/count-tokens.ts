import { Refusal } from '@hubu/contracts';
import { sendJson } from '@hubu/service';
import { check, refusalFor, willFitLater } from './admission/ask-hubu';
import type { Call } from './call';
import type { Meter } from './meter';
import { typicalTokens } from './receipts';
import { PROVIDER_UNREACHABLE, type ModelRefusal } from './refusals';
import { passedOnHeaders, withoutKey } from './upstream/headers';
import { SANDBOX } from './upstream/upstreams';

/** Counting is free, so nothing is held. It is for an agent that could go on to call the model. */
export async function countTokens(
  meter: Meter,
  call: Call,
  field: string,
): Promise<ModelRefusal | undefined> {
  const verdict = await check(meter, call, 1n);
  if (verdict instanceof Refusal) return verdict;
  if (
    verdict.outcome === 'declined' &&
    verdict.cause !== 'needs_approval' &&
    !willFitLater(verdict, 1n)
  ) {
    return refusalFor(verdict, 1n);
  }

  const { visit, upstream } = call;
  if (upstream === SANDBOX) {
    sendJson(visit.response, 200, { [field]: typicalTokens(call.bodyBytes) });
    return undefined;
  }
  const answer = await meter.transport.ask(call, call.path, call.body);
  if (!answer) return PROVIDER_UNREACHABLE;
  visit.reply(answer.status, passedOnHeaders(answer.headers), withoutKey(answer.text, upstream));
  return undefined;
}
