import { Refusal } from '@hubu/contracts';
import { SANDBOX_MODEL } from '@hubu/contracts/gongbu';
import { stringifyJson } from '@hubu/json';
import { identify } from './admission/ask-hubu';
import { objectsIn, type Json } from './apis/api';
import type { Call } from './call';
import { Demand, quoted } from './cost/demand';
import type { BodyEndpoint } from './endpoints';
import type { Meter } from './meter';
import { readCallBody } from './read-body';
import { refuse, type ModelRefusal } from './refusals';
import { SANDBOX } from './upstream/upstreams';
import type { Visit } from './visit';

/** Wider than the price book's own names, since an alias may hold an `@`. */
const ASKED_NAME = /^[\w.:/@-]{1,128}$/;

export async function prepareCall(
  meter: Meter,
  visit: Visit,
  { endpoint, agentKey }: { endpoint: BodyEndpoint; agentKey: string },
): Promise<Call | ModelRefusal> {
  const [body, added] = await Promise.all([
    readCallBody(meter, visit.request, agentKey),
    meter.upstreams.find(visit.provider),
  ]);
  if (body instanceof Refusal) return body;
  const model = endpoint.path.exec(visit.path)?.[1] ?? body['model'];
  if (typeof model !== 'string' || !ASKED_NAME.test(model)) {
    return refuse('invalid_request', "model: must be a model's name");
  }
  const upstream = model === SANDBOX_MODEL ? SANDBOX : added;
  if (upstream instanceof Refusal) return upstream;
  const { prices } = meter;
  let price = prices.find(upstream.name, model, new Date());
  if (!price) {
    const account = await identify(meter, agentKey);
    if (account instanceof Refusal) return account;
    await prices.learn(upstream.name, model);
    price = prices.priceForCall(upstream.name, model, new Date());
    if (!price) return unpriced(upstream.name, model);
  }

  const query = endpoint.does === 'call' ? endpoint.query : undefined;
  if (query && visit.query.get('alt') !== 'sse') {
    return refuse('not_meterable', `a stream is metered only as events; add ?${query} to the URL`);
  }
  const demand = new Demand(upstream.name, price);
  for (const request of endpoint.does === 'call' ? [body] : copiesToCount(body)) {
    endpoint.api.bound(request, demand);
  }
  if (demand.refusal) return demand.refusal;

  const bytes = Buffer.from(stringifyJson(body));
  const sentQuery = query ?? (visit.query.get('beta') === 'true' ? 'beta=true' : undefined);
  return {
    visit,
    agentKey,
    api: endpoint.api,
    upstream,
    model,
    demand,
    isStream: query !== undefined || body['stream'] === true,
    path: visit.path + (sentQuery ? `?${sentQuery}` : ''),
    body: bytes,
    bodyBytes: bytes.length,
  };
}

/** A request to count is checked as a call would be, but no output cap is written into it. */
function copiesToCount(body: Json): Json[] {
  const wrapped = [body['generateContentRequest'], body['generate_content_request']];
  return [body, ...wrapped.flatMap(objectsIn)].map((request) => ({ ...request }));
}

function unpriced(provider: string, model: string): ModelRefusal {
  return refuse(
    'model_not_priced',
    `${provider} has no price for the model ${quoted(model)}. Check the name; if it is right, ` +
      `the operator can run "hubu price update" or ` +
      `"hubu price set ${provider} ${model} --input 3 --output 15" with its prices per million tokens`,
  );
}
