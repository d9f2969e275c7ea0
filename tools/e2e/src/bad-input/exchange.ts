import { request } from 'undici';

const HANG_MS = 20_000;

/** What a service says of a fault of its own, whatever the status. */
export const BUG = /"(internal_error|storage_error|server_error)"|"code":-32603/;

export type Headers = Record<string, string>;

export interface Answer {
  verdict: 'accepted' | 'refused' | 'broke';
  body: string;
  /** The status and headers. */
  head?: string;
}

export function bearer(token: string): Headers {
  return { authorization: `Bearer ${token}` };
}

export async function exchange(
  method: string,
  url: string,
  headers: Headers,
  sent?: string | Buffer,
): Promise<Answer> {
  try {
    const reply = await request(url, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: sent,
      signal: AbortSignal.timeout(HANG_MS),
    });
    const { statusCode } = reply;
    const head = `${statusCode} ${JSON.stringify(reply.headers)}`;
    const body = await reply.body.text();
    // The OpenAPI documents list every error code.
    const isBug = !url.includes('/openapi.json') && BUG.test(body + head);
    if (statusCode >= 500 || isBug) return { verdict: 'broke', head, body };
    return { verdict: statusCode >= 400 ? 'refused' : 'accepted', head, body };
  } catch (error) {
    return { verdict: 'broke', body: String(error) };
  }
}
