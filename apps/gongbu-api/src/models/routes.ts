import type { IncomingMessage } from 'node:http';
import { Refusal } from '@hubu/contracts';
import { RESERVED_PROVIDER_NAMES } from '@hubu/contracts/gongbu';
import { HubuUnavailableError } from '@hubu/executor';
import { refusalForError, type RenderRefusal } from '@hubu/service';
import type { Router } from 'express';
import { identify, NO_KEY, unavailable } from './admission/ask-hubu';
import { countTokens } from './count-tokens';
import { dialectOf, DIALECTS } from './dialects';
import { ENDPOINTS } from './endpoints';
import { listModels } from './list-models';
import type { Meter } from './meter';
import { meterCall } from './meter-call';
import { prepareCall } from './prepare-call';
import { modelStatus, refuse, type ModelRefusal } from './refusals';
import { Visit, type ModelRoute } from './visit';

/** Everything under a built-in provider's name, and the `/v1` of any other. */
const PROVIDER_URL =
  /^\/(openai|anthropic|gemini|[a-z][a-z0-9-]{0,31}(?=\/v1\/))(\/[^?]*)(?:\?(.*))?$/;

const UNMETERED = refuse(
  'not_meterable',
  'this route is not one that Gongbu can meter; check the base URL, or use one that it serves',
);

/** Goes first in the router, since these are by far its busiest routes. */
export function mountModelRoutes(router: Router, meter: Meter): void {
  const consoleUrl = meter.config.GONGBU_CONSOLE_URL;
  router.use((request, response, next) => {
    const route = modelRouteOf(request);
    if (route) void answer(meter, new Visit(request, response, route, consoleUrl));
    else next();
  });
}

export function modelRouteOf({ url = '' }: IncomingMessage): ModelRoute | undefined {
  const [, provider, path = '', query] = PROVIDER_URL.exec(url) ?? [];
  if (!provider || RESERVED_PROVIDER_NAMES.includes(provider)) return undefined;
  return { provider, path, query };
}

/** For a request that the server refuses before it reaches these routes. */
export function renderModelRefusal(
  refusal: Refusal,
  request: IncomingMessage,
): ReturnType<RenderRefusal> | undefined {
  const route = modelRouteOf(request);
  if (!route) return undefined;
  const body = DIALECTS[dialectOf(route.provider)].errorBody(refusal as ModelRefusal);
  return { status: modelStatus[(refusal as ModelRefusal).code], body };
}

async function answer(meter: Meter, visit: Visit): Promise<void> {
  const refusal = await serve(meter, visit).catch((err: unknown) => {
    if (err instanceof HubuUnavailableError) return unavailable(err);
    const fault = refusalForError(err);
    if (fault.code !== 'overloaded') meter.logger.error({ err }, 'failed');
    return fault;
  });
  if (!refusal) return;
  const { code } = refusal;
  if (code !== 'overloaded') meter.logger.info({ provider: visit.provider, code }, 'refused');
  visit.refuse(refusal);
}

async function serve(meter: Meter, visit: Visit): Promise<ModelRefusal | undefined> {
  const endpoint = ENDPOINTS[dialectOf(visit.provider)].find(
    ({ method, path }) => method === visit.request.method && path.test(visit.path),
  );
  if (!endpoint) return UNMETERED;
  const { agentKey } = visit;
  if (!agentKey) return NO_KEY;
  if (endpoint.does === 'list') {
    const named = endpoint.path.exec(visit.path)?.[1];
    return (await refuseStranger(meter, agentKey)) ?? listModels(meter, visit, named);
  }

  const call = await prepareCall(meter, visit, { endpoint, agentKey });
  if (call instanceof Refusal) return (await refuseStranger(meter, agentKey)) ?? call;
  if (call.demand.references.size > 0) {
    const accountId = await identify(meter, agentKey);
    const refusal =
      accountId instanceof Refusal
        ? accountId
        : await meter.storedObjects.admit(call.demand, accountId);
    if (refusal) return refusal;
  }
  return endpoint.does === 'count'
    ? countTokens(meter, call, endpoint.field)
    : meterCall(meter, call);
}

/** Which providers are added, and which models priced, is told only to an agent. */
async function refuseStranger(meter: Meter, agentKey: string): Promise<ModelRefusal | undefined> {
  const accountId = await identify(meter, agentKey);
  return accountId instanceof Refusal ? accountId : undefined;
}
