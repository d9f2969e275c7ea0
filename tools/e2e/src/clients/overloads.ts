import type { ServerResponse } from 'node:http';
import { ANSWER_FORMATS, formatEvent, type Answer } from '@hubu/model-answers';

export type Api = 'messages' | 'responses' | 'generateContent';

/** Told by the status, or by an error in a stream that has begun but has had no output. */
export type Overload = 'status' | 'stream';

const ERRORS = {
  messages: { status: 529, error: { type: 'overloaded_error', message: 'Overloaded' } },
  responses: {
    status: 503,
    error: {
      type: 'server_error',
      code: 'server_is_overloaded',
      message: 'The server is overloaded.',
    },
  },
  generateContent: {
    status: 503,
    error: { code: 503, status: 'UNAVAILABLE', message: 'The model is overloaded.' },
  },
};

export function sendOverload(
  response: ServerResponse,
  api: Api,
  how: Overload,
  answer: Answer,
): void {
  const { status, error } = ERRORS[api];
  const body = JSON.stringify(api === 'messages' ? { type: 'error', error } : { error });
  if (how === 'status') {
    response.writeHead(status, { 'content-type': 'application/json' }).end(body);
    return;
  }

  const opening = ANSWER_FORMATS[api].events(answer).slice(0, 1).map(formatEvent).join('');
  const failed = {
    type: 'response.failed',
    sequence_number: 1,
    response: { id: `resp_${answer.id}`, status: 'failed', error, output: [], usage: null },
  };
  const streams = {
    messages: opening + formatEvent({ event: 'error', data: body }),
    responses: opening + formatEvent({ event: failed.type, data: JSON.stringify(failed) }),
    // Google's SDK looks for an error as bare JSON, outside any event.
    generateContent: body,
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(streams[api]);
}
