import type { RouteContract, RouteTable } from '@hubu/contracts';
import type { LightSession } from '@hubu/testing';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { request } from 'undici';
import { z } from 'zod';
import type { Input, Schema } from './generate';

const HANG_MS = 20_000;
const BUG = /"(internal_error|storage_error)"|"code":-32603/;

export type Headers = Record<string, string>;

export interface Answer {
  verdict: 'accepted' | 'refused' | 'broke';
  text: string;
}

/** A route or a tool. */
export interface Target {
  name: string;
  schema: Schema;
  /** Whether its contract rules this input out. */
  forbids(input: Input): boolean;
  send(input: Input): Promise<Answer>;
}

export async function exchange(
  method: string,
  url: string,
  headers: Headers,
  body?: string | Buffer,
): Promise<Answer> {
  const reply = await request(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    body,
    signal: AbortSignal.timeout(HANG_MS),
  });
  const text = `${reply.statusCode} ${await reply.body.text()}`;
  if (reply.statusCode >= 500 || BUG.test(text)) return { verdict: 'broke', text };
  return { verdict: reply.statusCode >= 400 ? 'refused' : 'accepted', text };
}

export function routeTargets(
  origin: string,
  routes: RouteTable,
  as: (route: RouteContract) => Headers,
): Target[] {
  return Object.values(routes).map((route) => ({
    name: `${route.method} ${route.path}`,
    schema: z.toJSONSchema(route.input, { io: 'input', unrepresentable: 'any' }),
    forbids(input) {
      const { parameters, rest } = onTheWire(route, input);
      return !route.input.safeParse({ ...rest, ...parameters }).success;
    },
    send(input) {
      const { parameters, rest } = onTheWire(route, input);
      const path = route.path.replace(/:(\w+)/g, (_, key) =>
        encodeURIComponent(`${parameters[key]}`),
      );
      return route.method === 'GET'
        ? exchange('GET', `${origin}${path}?${new URLSearchParams(rest as Headers)}`, as(route))
        : exchange('POST', origin + path, as(route), JSON.stringify(rest));
    },
  }));
}

/** A path and a query carry only text. */
function onTheWire(route: RouteContract, input: Input): { parameters: Input; rest: Input } {
  const asText = (value: unknown): string =>
    Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)).toString();
  const parameters: Input = {};
  const rest: Input = {};
  for (const [key, value] of Object.entries(input)) {
    if (route.path.split('/').includes(`:${key}`)) parameters[key] = asText(value ?? null) || '-';
    else if (value !== undefined) rest[key] = route.method === 'GET' ? asText(value) : value;
  }
  return { parameters, rest };
}

/** Every tool that a session lists, judged by the schema that it shows to clients. */
export async function toolTargets(session: LightSession): Promise<Target[]> {
  const { tools } = JSON.parse(await session.ask('tools/list')).result;
  const validator = new AjvJsonSchemaValidator();
  return tools.map(({ name, inputSchema }: { name: string; inputSchema: Schema }): Target => {
    const validate = validator.getValidator(inputSchema as never);
    return {
      name,
      schema: inputSchema,
      // Models often send null for a field that they mean to leave out, so a tool may take it so.
      forbids: (input) =>
        !validate(JSON.parse(JSON.stringify(input, (_, value) => value ?? undefined))).valid,
      async send(input) {
        const text = await session.ask('tools/call', { name, arguments: input }).catch(String);
        if (BUG.test(text) || /"outcome_unknown":true/.test(text))
          return { verdict: 'broke', text };
        const result = text.startsWith('Error') ? undefined : JSON.parse(text).result;
        return { verdict: result && !result.isError ? 'accepted' : 'refused', text };
      },
    };
  });
}
