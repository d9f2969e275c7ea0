import type { IncomingHttpHeaders } from 'node:http';
import { formatEvent, type ModelApiName } from '@hubu/model-answers';
import { objectIn, objectsIn, type Json } from './apis/api';

/* What particular coding clients need, to show their users that money is the cause. */

type CodingClient = 'codex' | 'gemini-cli' | 'opencode';

/** Gives the stream text to send in place of an event that has been read, if that is to change. */
export type Amend = (message: Json) => string | undefined;

/** opencode retries any error with "500" or the like in its text, so this has no figure or link. */
const CUT_SHORT =
  "Hubu cut this answer short to fit the agent's budget and spending limits. " +
  "Ask for less, or have its owner raise them in Hubu's console.";

/**
 * Claude Code has none: it has the model go on by itself, and would answer an error in the stream
 * by sending the whole call again.
 */
const CUT_NOTICES: Record<CodingClient, Partial<Record<ModelApiName, Amend>>> = {
  codex: { responses: rewordReason },
  'gemini-cli': { generateContent: addLastWords },
  opencode: { messages: failMessage, responses: failResponse, generateContent: addLastWords },
};

/** How to tell this client that an answer has reached a cap that Gongbu lowered. */
export function cutNoticeFor(headers: IncomingHttpHeaders, api: ModelApiName): Amend | undefined {
  const client = clientOf(headers);
  return client && CUT_NOTICES[client][api];
}

/** Codex resends after every status but 400, whose body it prints as it is. */
export function needsPlainRefusal(headers: IncomingHttpHeaders, status: number): boolean {
  return (status === 402 || status === 424) && clientOf(headers) === 'codex';
}

/**
 * A 402 has amounts and ids, which can make opencode retry it, showing nothing meanwhile. With this
 * it is through its retries at once, not in a minute.
 */
export const RETRY_AT_ONCE = ['retry-after-ms', '0'] as const;

function clientOf(headers: IncomingHttpHeaders): CodingClient | undefined {
  if ('x-codex-window-id' in headers) return 'codex';
  const agent = headers['user-agent'] ?? '';
  if (agent.startsWith('GeminiCLI')) return 'gemini-cli';
  return agent.startsWith('opencode/') ? 'opencode' : undefined;
}

/** Codex prints the reason, whatever it is, and still counts the usage beside it. */
function rewordReason(message: Json): string | undefined {
  if (!isCutResponse(message)) return undefined;
  const response = { ...objectIn(message['response']), incomplete_details: { reason: CUT_SHORT } };
  return eventOf({ ...message, response });
}

/** opencode takes a cut answer for a whole one, unless an error follows. */
function failResponse(message: Json): string | undefined {
  if (!isCutResponse(message)) return undefined;
  // It retries a code that it does not know, and of the others only this one has its message shown.
  const error = { type: 'billing_error', code: 'invalid_prompt', message: CUT_SHORT };
  const sequence_number = Number(message['sequence_number'] ?? 0) + 1;
  return eventOf(message) + eventOf({ type: 'error', sequence_number, error });
}

function failMessage(message: Json): string | undefined {
  if (objectIn(message['delta'])['stop_reason'] !== 'max_tokens') return undefined;
  const error = { type: 'billing_error', message: CUT_SHORT };
  return eventOf(message) + eventOf({ type: 'error', error });
}

/** Google's streams have no event for an error, so the answer itself ends with the notice. */
function addLastWords(message: Json): string | undefined {
  const [candidate, ...others] = objectsIn(message['candidates']);
  if (candidate?.['finishReason'] !== 'MAX_TOKENS') return undefined;
  const said = objectsIn(objectIn(candidate['content'])['parts']);
  const content = { role: 'model', parts: [...said, { text: `\n\n[${CUT_SHORT}]` }] };
  return eventOf({ ...message, candidates: [{ ...candidate, content }, ...others] });
}

function isCutResponse({ response }: Json): boolean {
  return objectIn(objectIn(response)['incomplete_details'])['reason'] === 'max_output_tokens';
}

function eventOf(message: Json): string {
  const { type } = message;
  const event = typeof type === 'string' ? type : undefined;
  return formatEvent({ event, data: JSON.stringify(message) });
}
