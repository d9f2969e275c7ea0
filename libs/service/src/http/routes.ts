import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  Refusal,
  validate,
  type InputOf,
  type OutputOf,
  type RouteContract,
  type RouteTable,
} from '@hubu/contracts';
import type { Request, Router } from 'express';
import { readJsonBody, readQuery, type Identify } from './body';
import { sendJson } from './reply';

export type Handler<Route extends RouteContract, Caller> = (
  input: InputOf<Route>,
  caller: Caller,
  request: IncomingMessage,
  /** For headers only: the body is what the handler returns. */
  response: ServerResponse,
) => Promise<OutputOf<Route> | Refusal> | OutputOf<Route> | Refusal;

export type Handlers<Routes extends RouteTable, Caller> = {
  [Name in keyof Routes]: Handler<Routes[Name], Caller>;
};

export interface Api<Routes extends RouteTable, Caller> {
  routes: Routes;
  handlers: Handlers<Routes, Caller>;
  /** Runs before validation. `sent` is the unchecked input, or the refusal of an unreadable one. */
  authenticate(
    route: Routes[keyof Routes],
    request: IncomingMessage,
    sent: unknown,
  ): Promise<Caller | Refusal> | Caller | Refusal;
  /** Runs before a large body is read: see `Identify`. A public route takes only a small one. */
  identify(route: Routes[keyof Routes], request: IncomingMessage): ReturnType<Identify<string>>;
  maxBodyBytes?: number;
}

/** Serves each route the one way: read, authenticate, validate, handle, answer. */
export function mountRoutes<Routes extends RouteTable, Caller>(
  router: Router,
  api: Api<Routes, Caller>,
): void {
  for (const [name, route] of Object.entries(api.routes)) {
    const handle = api.handlers[name] as Handler<RouteContract, Caller>;
    const isRead = route.method === 'GET';
    const invalidCode = route.invalidCode ?? (isRead ? 'invalid_query' : 'invalid_request');
    const hasParameters = route.path.includes(':');

    const answer = async (request: Request, response: ServerResponse): Promise<unknown> => {
      const identify: Identify<string> | undefined =
        route.access === 'public'
          ? undefined
          : () => api.identify(route as Routes[keyof Routes], request);
      const sent = isRead
        ? readQuery(request, invalidCode)
        : await readJsonBody(request, route.maxBodyBytes ?? api.maxBodyBytes, identify);
      const caller = await api.authenticate(route as Routes[keyof Routes], request, sent);
      if (caller instanceof Refusal) return caller;
      if (sent instanceof Refusal) return sent;

      const whole = hasParameters ? withParameters(sent, request.params) : sent;
      if (whole instanceof Refusal) return whole;
      const input = validate(route.input, whole, invalidCode);
      return input instanceof Refusal ? input : handle(input, caller, request, response);
    };

    router[isRead ? 'get' : 'post'](route.path, async (request, response, next) => {
      const output = await answer(request, response);
      if (output instanceof Refusal) next(output);
      else sendJson(response, route.successStatus ?? 200, output);
    });
  }
}

/** The document is built when it is first asked for. */
export function mountOpenApi(router: Router, build: () => Promise<unknown>): void {
  let document: Promise<unknown> | undefined;
  router.get('/openapi.json', async (_, response) => {
    sendJson(response, 200, await (document ??= build()));
  });
}

function withParameters(sent: unknown, parameters: Request['params']): unknown {
  if (typeof sent !== 'object' || sent === null || Array.isArray(sent)) return sent;
  for (const [name, value] of Object.entries(parameters)) {
    if (name in sent) return new Refusal('invalid_request', `${name}: give it in the path only`);
    if (value.includes('\0')) return new Refusal('invalid_request', `${name}: holds a NUL`);
  }
  return { ...sent, ...parameters };
}
