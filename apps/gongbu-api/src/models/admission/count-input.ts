import { readJson } from '../apis/api';
import type { Call } from '../call';
import { FRAMING_TOKENS } from '../cost/worst-cost';
import type { Meter } from '../meter';
import { typicalTokens } from '../receipts';
import { SANDBOX } from '../upstream/upstreams';

/** Providers call their counts estimates. */
const MARGIN = 1.02;

/** A tighter bound on the input, from the provider's own free count. Nothing if it gives none. */
export async function countInput({ transport }: Meter, call: Call): Promise<number | undefined> {
  if (call.upstream === SANDBOX) return typicalTokens(call.bodyBytes);
  const counting = call.api.counting?.(JSON.parse(call.body.toString()), call.demand, call.model);
  if (!counting) return undefined;

  const answer = await transport.ask(call, counting.path, JSON.stringify(counting.body));
  const count = answer?.status === 200 ? readJson(answer.text)?.[counting.field] : undefined;
  if (typeof count !== 'number' || !Number.isSafeInteger(count) || count <= 0) return undefined;
  call.countedTokens = count;
  return Math.ceil(count * MARGIN) + counting.uncountedTokens + FRAMING_TOKENS;
}
