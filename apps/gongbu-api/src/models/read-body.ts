import type { IncomingMessage } from 'node:http';
import { isSentObject, Refusal } from '@hubu/contracts';
import { parseJson } from '@hubu/json';
import { readBodyBytes } from '@hubu/service';
import type { Json } from './apis/api';
import { refuse, type ModelRefusal } from './refusals';

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const MAX_UNSENT_BYTES = 8 * MAX_BODY_BYTES;
const MAX_DEPTH = 256;

/** A place among the bodies that have arrived and are not yet sent. */
export interface Room {
  read(): Promise<Json | ModelRefusal>;
  /** Safe to repeat. */
  leave(): void;
}

/** Keeps the bodies that wait in memory within a bound, however many clients send at once. */
export class BodyRoom {
  private takenBytes = 0;

  enter(request: IncomingMessage): Room {
    let ownBytes = 0;
    const take = (bytes: number): void => {
      this.takenBytes += bytes - ownBytes;
      ownBytes = bytes;
    };
    return {
      read: async () => {
        take(Math.min(Number(request.headers['content-length'] ?? 0), MAX_BODY_BYTES));
        if (this.takenBytes > MAX_UNSENT_BYTES) {
          return refuse('overloaded', 'too many large prompts are waiting; send it again shortly');
        }
        const bytes = await readBodyBytes(request, MAX_BODY_BYTES);
        if (bytes instanceof Refusal) return bytes;
        take(bytes.length);
        return parseBody(bytes.toString());
      },
      leave: () => take(0),
    };
  }
}

/** The exact parser is slow on a long prompt, so it runs only if a number needs it. */
function parseBody(text: string): Json | ModelRefusal {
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
