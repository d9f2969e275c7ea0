import { unauthorized, type Fetch } from '../../upstreams/upstream';
import { isRead } from '../api';
import type { ApiRequest } from './build-request';

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/**
 * Only a read follows redirects, so a write is sent once. Any header may hold a credential, so
 * none follows a redirect to another origin.
 */
export async function send(
  fetch: Fetch,
  request: ApiRequest,
  signal: AbortSignal,
): Promise<Response> {
  const { method, body } = request;
  const { origin } = new URL(request.url);
  let { url } = request;
  let isHome = true;
  for (let hops = 0; ; hops++) {
    const headers = isHome ? request.headers : {};
    const response = await fetch(url, { method, headers, body, signal, redirect: 'manual' });
    if (response.status === 401 && isHome) {
      await response.body?.cancel();
      throw unauthorized();
    }
    const next = isRead(method) && hops < MAX_REDIRECTS ? redirectOf(response, url) : undefined;
    if (!next) return response;
    await response.body?.cancel();
    url = next.href;
    isHome &&= next.origin === origin;
  }
}

function redirectOf({ status, headers }: Response, from: string): URL | undefined {
  const location = headers.get('location');
  if (!REDIRECTS.has(status) || !location || !URL.canParse(location, from)) return undefined;
  const next = new URL(location, from);
  return /^https?:$/.test(next.protocol) ? next : undefined;
}
