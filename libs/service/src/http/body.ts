import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { Refusal, type EdgeCode } from '@hubu/contracts';
import { JsonError, parseUntrustedJson, type MayHoldNul } from '@hubu/json';
import getRawBody from 'raw-body';
import { leaveRoom, SMALL_BODY_BYTES, takeRoom } from './body-room';

export const MAX_BODY_BYTES = 1024 * 1024;

/** A client that is cut off while it sends never reads its refusal, so it may finish first. */
const DISCARD_GRACE_MS = 500;

const utf8 = new TextDecoder('utf-8', { fatal: true });

const NO_ROOM = refuse('overloaded', 'too many large requests are under way; resend this shortly');
const ENDED_EARLY = refuse('invalid_request', 'the body ended early; send it again');

/**
 * Checks the request's credential, and names whose share of the room its body takes. It is called
 * only for a large body, and before any more than a small one is read.
 */
export type Identify<Code extends string> = () =>
  Promise<string | Refusal<Code>> | string | Refusal<Code>;

/** Without `identify`, only a small body is read. */
export async function readBodyBytes<Code extends string = never>(
  request: IncomingMessage,
  limitBytes: number,
  identify?: Identify<Code>,
): Promise<Buffer | Refusal<EdgeCode | Code>> {
  const mostBytes = identify ? limitBytes : Math.min(limitBytes, SMALL_BODY_BYTES);
  const length = Number(request.headers['content-length']);
  const bytes =
    length <= Math.min(mostBytes, SMALL_BODY_BYTES)
      ? await getRawBody(request, { length }).catch(() => ENDED_EARLY)
      : await readInPieces(request, length || 0, mostBytes, identify);
  if (bytes instanceof Refusal) await discard(request);
  return bytes;
}

async function readInPieces<Code extends string>(
  request: IncomingMessage,
  statedBytes: number,
  limitBytes: number,
  identify: Identify<Code> | undefined,
): Promise<Buffer | Refusal<EdgeCode | Code>> {
  const pieces: AsyncIterator<Buffer> = request.iterator({ destroyOnReturn: false });
  const chunks: Buffer[] = [];
  let length = 0;
  let sender: string | Refusal<Code> | undefined;
  try {
    for (;;) {
      const leastBytes = Math.max(statedBytes, length);
      if (leastBytes > limitBytes) {
        return refuse('payload_too_large', `the body is over ${limitBytes} bytes; send less`);
      }
      if (leastBytes > SMALL_BODY_BYTES) sender ??= await identify?.();
      if (sender instanceof Refusal) return sender;
      if (sender !== undefined && length > SMALL_BODY_BYTES && !takeRoom(request, sender, length)) {
        return NO_ROOM;
      }

      const piece = await pieces.next().catch(() => undefined);
      if (!piece) return ENDED_EARLY;
      if (piece.done) return Buffer.concat(chunks);
      chunks.push(piece.value);
      length += piece.value.length;
    }
  } finally {
    await pieces.return?.();
  }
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
  identify?: Identify<string>,
  mayHoldNul?: MayHoldNul,
): Promise<unknown> {
  const bytes = await readBodyBytes(request, limitBytes, identify);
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
