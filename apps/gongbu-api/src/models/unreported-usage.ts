import type { Usage } from '../prices/usage';
import { countRequest } from './admission/count-input';
import type { Call } from './call';
import { dearestKinds, mostInputTokens } from './cost/worst-cost';
import type { Meter } from './meter';

/**
 * The most that embeddings can have used, when their answer came whole and did not say: the
 * provider's own count of the request, if that was kept, and otherwise a token for each byte.
 */
export async function usageOfUnreported(
  meter: Meter,
  call: Call,
  body: Buffer | undefined,
): Promise<Usage> {
  const { demand, bodyBytes } = call;
  const counted = body && (await countRequest(meter, call, JSON.parse(body.toString()), demand));
  const most = Math.min(
    counted ?? call.countedTokens ?? Infinity,
    mostInputTokens(demand, bodyBytes),
  );
  const kind = demand.hasMedia ? dearestKinds(demand, most).input : 'input';
  return { tokens: { [kind]: most }, reasoningTokens: 0, searches: 0 };
}
