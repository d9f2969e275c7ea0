import { readJson, type Json } from '../apis/api';
import type { Call } from '../call';
import type { Demand } from '../cost/demand';
import { FRAMING_TOKENS } from '../cost/worst-cost';
import type { Meter } from '../meter';
import { typicalTokens } from '../receipts';
import { SANDBOX } from '../upstream/upstreams';

/** Providers call their counts estimates. */
const MARGIN = 1.02;

/** A tighter bound on the input, from the provider's own free count. Nothing if it gives none. */
export async function countInput(
  meter: Meter,
  call: Call,
  body = call.body,
): Promise<number | undefined> {
  if (call.upstream === SANDBOX) return typicalTokens(call.bodyBytes);
  const count = await countRequest(meter, call, JSON.parse(body.toString()), call.demand);
  return (call.countedTokens = count && count + FRAMING_TOKENS);
}

/** The most tokens that a request of the call's API has, by the provider's count. */
export async function countRequest(
  { transport }: Meter,
  call: Call,
  request: Json,
  demand: Demand,
): Promise<number | undefined> {
  const counting = call.api.counting?.(request, demand, call.model);
  if (!counting) return undefined;
  const answer = await transport.ask(call, counting.path, JSON.stringify(counting.body));
  const count = answer?.status === 200 ? readJson(answer.text)?.[counting.field] : undefined;
  if (typeof count !== 'number' || !Number.isSafeInteger(count) || count <= 0) return undefined;
  return Math.ceil(count * MARGIN) + counting.uncountedTokens;
}
