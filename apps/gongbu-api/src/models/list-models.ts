import { unescape } from 'node:querystring';
import { Refusal } from '@hubu/contracts';
import { SANDBOX_MODEL } from '@hubu/contracts/gongbu';
import { sendJson } from '@hubu/service';
import type { Meter } from './meter';
import { refuse, type ModelRefusal } from './refusals';
import type { Visit } from './visit';

/** Answers from the price book, since a model with no price cannot be called. */
export async function listModels(
  { prices, upstreams }: Meter,
  { provider, dialect, query, response }: Visit,
  named: string | undefined,
): Promise<ModelRefusal | undefined> {
  const isAdded = !((await upstreams.find(provider)) instanceof Refusal);
  const now = new Date();
  if (named === undefined) {
    const models = new Set([...(isAdded ? prices.models(provider, now) : []), SANDBOX_MODEL]);
    sendJson(response, 200, dialect.listModels([...models], query));
    return undefined;
  }

  // This leaves a malformed escape as it is, which then names no model.
  const model = unescape(named);
  if (model !== SANDBOX_MODEL && !(isAdded && prices.find(provider, model, now))) {
    return refuse('route_not_found', 'no model of that name can be called here; list the models');
  }
  sendJson(response, 200, dialect.describeModel(model));
  return undefined;
}
