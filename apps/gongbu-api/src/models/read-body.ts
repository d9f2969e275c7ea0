import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { isSentObject, Refusal } from '@hubu/contracts';
import { parseJson } from '@hubu/json';
import { readBodyBytes } from '@hubu/service';
import { identify } from './admission/ask-hubu';
import type { Json } from './apis/api';
import type { Meter } from './meter';
import { refuse, type ModelRefusal } from './refusals';

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 256;

export async function readCallBody(
  meter: Meter,
  request: IncomingMessage,
  agentKey: string,
): Promise<Json | ModelRefusal> {
  const bytes = await readBodyBytes(request, MAX_BODY_BYTES, () => accountOf(meter, agentKey));
  if (bytes instanceof Refusal) return bytes;
  // Read leniently, the prompt would be paid for with some of its characters replaced.
  if (!isUtf8(bytes)) {
    return refuse('invalid_request', 'body: is not UTF-8; encode it so, and do not compress it');
  }
  return parseBody(bytes.toString());
}

async function accountOf(meter: Meter, agentKey: string): Promise<string | ModelRefusal> {
  const known = meter.knownKeys.accountOf(agentKey);
  if (known) return known;
  const accountId = await identify(meter, agentKey);
  if (!(accountId instanceof Refusal)) meter.knownKeys.note(agentKey, accountId);
  return accountId;
}

/** The exact parser is slow on a long prompt, so it runs only if a number needs it. */
export function parseBody(text: string): Json | ModelRefusal {
  try {
    const body: unknown = JSON.parse(text);
    if (!isSentObject(body)) return refuse('invalid_request', 'body: must be a JSON object');
    return hasInexactNumber(body, 0) ? (parseJson(text) as Json) : body;
  } catch (error) {
    const problem =
      error instanceof RangeError
        ? `is nested more than ${MAX_DEPTH} levels deep; flatten it`
        : 'is not valid JSON; check its syntax, give each key once, and do not compress it';
    return refuse('invalid_request', `body: ${problem}`);
  }
}

function hasInexactNumber(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth > MAX_DEPTH) throw new RangeError('too deep');
  let found = false;
  for (const inner of Object.values(value)) found = hasInexactNumber(inner, depth + 1) || found;
  return found;
}
