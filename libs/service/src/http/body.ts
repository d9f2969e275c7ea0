import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { Refusal, type EdgeCode } from '@hubu/contracts';
import { JsonError, parseUntrustedJson, type MayHoldNul } from '@hubu/json';
import getRawBody from 'raw-body';
import { leaveRoom, takeRoom } from './body-room';

export const MAX_BODY_BYTES = 1024 * 1024;

/** A client that is cut off while it sends never reads its refusal, so it may finish first. */
const DISCARD_GRACE_MS = 500;

const utf8 = new TextDecoder('utf-8', { fatal: true });

const NO_ROOM = refuse('overloaded', 'too many large requests are under way; resend this shortly');
const ENDED_EARLY = refuse('invalid_request', 'the body ended early; send it again');

export async function readBodyBytes(
  request: IncomingMessage,
  limitBytes: number,
): Promise<Buffer | Refusal<EdgeCode>> {
  const length = request.headers['content-length'];
  const reading =
    length === undefined
      ? readUnstated(request, limitBytes)
      : readStated(request, Number(length), limitBytes);
  const bytes = await reading.catch(() => ENDED_EARLY);
  if (bytes instanceof Refusal) await discard(request);
  return bytes;
}

async function readStated(
  request: IncomingMessage,
  length: number,
  limitBytes: number,
): Promise<Buffer | Refusal<EdgeCode>> {
  return makeRoom(request, length, limitBytes) ?? getRawBody(request, { length });
}

async function readUnstated(
  request: IncomingMessage,
  limitBytes: number,
): Promise<Buffer | Refusal<EdgeCode>> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    length += chunk.length;
    const refusal = makeRoom(request, length, limitBytes);
    if (refusal) return refusal;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function makeRoom(
  request: IncomingMessage,
  length: number,
  limitBytes: number,
): Refusal<EdgeCode> | undefined {
  if (length > limitBytes) {
    return refuse('payload_too_large', `the body is over ${limitBytes} bytes; send less`);
  }
  return takeRoom(request, length) ? undefined : NO_ROOM;
}

async function discard(request: IncomingMessage): Promise<void> {
  leaveRoom(request);
  const signal = AbortSignal.timeout(DISCARD_GRACE_MS);
  await finished(request.resume(), { signal }).catch(() => undefined);
}

/** Gives the parsed body, or a `Refusal`. */
export async function readJsonBody(
  request: IncomingMessage,
  limitBytes = MAX_BODY_BYTES,
  mayHoldNul?: MayHoldNul,
): Promise<unknown> {
  const bytes = await readBodyBytes(request, limitBytes);
  if (bytes instanceof Refusal) return bytes;

  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    return refuse('unsupported_media_type', 'Content-Type: must be application/json');
  }
  try {
    return parseUntrustedJson(utf8.decode(bytes), mayHoldNul);
  } catch (error) {
    const problem = error instanceof JsonError ? error.message : 'not UTF-8; encode it as that';
    return refuse('invalid_request', `body: ${problem}`);
  }
}

/** Gives the query as an object of strings, or a `Refusal`. */
export function readQuery(
  request: IncomingMessage,
  invalidCode = 'invalid_query',
): Record<string, string> | Refusal {
  const url = request.url ?? '';
  const query: Record<string, string> = Object.create(null);
  if (!url.includes('?')) return query;

  for (const [key, value] of new URLSearchParams(url.slice(url.indexOf('?')))) {
    const problem =
      (key in query && 'is given twice; give it once') ||
      (value.trim() === '' && 'is empty; give a value or leave it out') ||
      (value.includes('\0') && 'holds a NUL; remove it');
    if (problem) return new Refusal(invalidCode, `${key.slice(0, 100)}: ${problem}`);
    query[key] = value;
  }
  return query;
}

function refuse(code: EdgeCode, message: string): Refusal<EdgeCode> {
  return new Refusal(code, message);
}
