import type { ServerResponse } from 'node:http';
import { stringifyJson } from '@hubu/json';

/** A client that has stopped reading is cut off before it can fill our memory. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

const EVENT_START = 'event: message\ndata: ';
const EVENT_END = '\n\n';

export function sendEvent(response: ServerResponse, message: object): void {
  write(response, EVENT_START + stringifyJson(message) + EVENT_END);
}

export function* eventOf(pieces: Iterable<string>): Generator<string> {
  yield EVENT_START;
  yield* pieces;
  yield EVENT_END;
}

/** Opens the stream, keeps proxies from closing it, and shows whether the client is still there. */
export function sendHeartbeat(response: ServerResponse): void {
  write(response, ':\n\n');
}

function write(response: ServerResponse, text: string): void {
  if (!response.headersSent) {
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    });
  }
  if (response.writableLength > MAX_UNREAD_BYTES) response.destroy();
  else response.write(text);
}
