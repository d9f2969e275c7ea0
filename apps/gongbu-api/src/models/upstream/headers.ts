import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Call } from '../call';
import type { Upstream } from './upstreams';

/** All else stays behind: cookies, and the names of the operator's organization and project. */
const PASSED_ON =
  /^(content-type|(x-)?request-id|retry-after(-ms)?|x-should-retry|openai-(model|processing-ms|version)|(x|anthropic)-ratelimit-.+)$/;

export function headersToSend({ visit, upstream }: Call): Record<string, string> {
  const { dialect, request } = visit;
  const headers = upstream.key ? dialect.keyHeader(upstream.key) : {};
  headers['content-type'] = 'application/json';
  for (const name of dialect.requestHeaders) {
    const value = request.headers[name];
    if (typeof value === 'string') headers[name] = value;
  }
  return headers;
}

export function passedOnHeaders(received: IncomingHttpHeaders): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  for (const name in received) if (PASSED_ON.test(name)) headers[name] = received[name];
  return headers;
}

/** A provider's error may quote the key that it was sent. */
export function withoutKey(text: string, { key }: Upstream): string {
  return key ? text.replaceAll(key, '[redacted]') : text;
}
