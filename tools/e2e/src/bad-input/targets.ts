import type { LightSession } from '@hubu/testing';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { z } from 'zod';
import { BUG, exchange, type Answer, type Headers } from './exchange';
import { PLANTED_SECRET, type Input, type Schema, type Subject } from './generate';

export interface Route {
  origin: string;
  method: string;
  path: string;
  headers: Headers;
  /** Of the input that is not in the path. */
  carrier: 'json' | 'form' | 'query';
  /** What requests are drawn from. */
  schema: Schema;
  /** What it does not allow must be refused. */
  contract: z.ZodType;
}

/** A route or a tool. */
export interface Target extends Subject {
  /** Whether its contract rules this input out. */
  forbids(input: Input): boolean;
  send(input: Input): Promise<Answer>;
}

const PARAMETER = /(?<=\/):(\w+)/g;
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

/** The route's address, with each parameter of its path spelled as given. */
export function addressOf({ origin, path }: Route, spell: (name: string) => string): string {
  return origin + path.replace(PARAMETER, (_, name) => spell(name));
}

export function routeTarget(route: Route): Target {
  const { method, headers, carrier } = route;
  return {
    name: `${method} ${route.path}`,
    schema: route.schema,
    forbids(input) {
      const { parameters, rest } = onTheWire(route, input);
      return !route.contract.safeParse({ ...rest, ...parameters }).success;
    },
    send(input) {
      const { parameters, rest } = onTheWire(route, input);
      const url = addressOf(route, (name) => encodeURIComponent(`${parameters[name]}`));
      if (carrier === 'json') return exchange(method, url, headers, JSON.stringify(rest));
      const fields = `${new URLSearchParams(rest as Headers)}`;
      return carrier === 'form'
        ? exchange(method, url, { ...headers, ...FORM }, fields)
        : exchange(method, `${url}?${fields}`, headers);
    },
  };
}

/** A path names a thing, and a refusal may say which name it did not find. */
function asName(text: string): string {
  return text.replace(PLANTED_SECRET, 'name') || '-';
}

/** A path, a query and a form carry only text. */
function onTheWire({ path, carrier }: Route, input: Input): { parameters: Input; rest: Input } {
  const asText = (value: unknown): string =>
    Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)).toString();
  const parameters: Input = {};
  const rest: Input = {};
  for (const [key, value] of Object.entries(input)) {
    if (path.split('/').includes(`:${key}`)) parameters[key] = asName(asText(value ?? null));
    else if (value !== undefined) rest[key] = carrier === 'json' ? value : asText(value);
  }
  return { parameters, rest };
}

/**
 * Every tool that a session lists, judged by the schema that it shows to clients. A call that is
 * parked for a person to confirm goes to `asPerson` too, which runs it.
 */
export async function toolTargets(
  session: LightSession,
  asPerson?: (tool: string, input: Input) => Promise<Answer>,
): Promise<Target[]> {
  const { tools } = JSON.parse(await session.ask('tools/list')).result;
  const validator = new AjvJsonSchemaValidator();
  return tools.map(({ name, inputSchema }: { name: string; inputSchema: Schema }): Target => {
    const validate = validator.getValidator(inputSchema as never);
    return {
      name,
      schema: inputSchema,
      forbids: (input) => !validate(JSON.parse(JSON.stringify(input, asToolsReadIt))).valid,
      async send(input) {
        const answer = await callTool(session, name, input);
        if (!asPerson || !answer.body.includes('"confirmation_required"')) return answer;
        const run = await asPerson(name, input);
        const verdict = run.verdict === 'broke' ? run.verdict : answer.verdict;
        return { verdict, body: `${run.body} ${answer.body}` };
      },
    };
  });
}

/** A tool may take null for a field left out, as models send it, and a namespace in any case. */
function asToolsReadIt(key: string, value: unknown): unknown {
  if (key === 'namespace' && typeof value === 'string') return value.toLowerCase();
  return value ?? undefined;
}

async function callTool(session: LightSession, name: string, input: Input): Promise<Answer> {
  const body = await session.ask('tools/call', { name, arguments: input }).catch(String);
  if (BUG.test(body) || /"outcome_unknown":true/.test(body)) return { verdict: 'broke', body };
  // Anything but the endpoint's own refusal of the message is a broken connection.
  if (!body.trimStart().startsWith('{')) {
    return { verdict: body.includes('refused a message') ? 'refused' : 'broke', body };
  }
  const { result } = JSON.parse(body);
  return { verdict: result && !result.isError ? 'accepted' : 'refused', body };
}
