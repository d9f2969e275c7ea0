import { LOWERED_HEADER } from '@hubu/contracts/gongbu';
import { stringifyJson } from '@hubu/json';
import type { Json } from './apis/api';
import type { Call } from './call';
import { cutNoticeFor } from './client-quirks';
import { Demand } from './cost/demand';
import { describeLowered, type Limits } from './cost/limits';
import { parseBody } from './read-body';

/** Writes the limits that a hold covers into the request, if they are below its own, and says so. */
export function lowerCall(call: Call, limits: Limits): void {
  const { provider, price, asked, statedCap = asked.outputTokens } = call.demand;
  const lowered = describeLowered(limits, { ...asked, outputTokens: statedCap });
  if (!lowered) return;

  const body = parseBody(call.body.toString()) as Json;
  call.api.bound(body, new Demand(provider, price, limits));
  call.body = Buffer.from(stringifyJson(body));
  call.visit.setHeader(LOWERED_HEADER, lowered);
  // A cut at the client's own cap, or at the model's limit, has nothing to do with money.
  if (limits.outputTokens < Math.min(asked.outputTokens, price.maxOutputTokens ?? Infinity)) {
    call.visit.amend = cutNoticeFor(call.visit.request.headers, call.api.name);
  }
}
