import type { IncomingMessage } from 'node:http';
import { MODEL_DIALECTS, RESERVED_PROVIDER_NAMES } from '@hubu/contracts/gongbu';
import { findEndpoint } from './endpoints';

export interface ModelRoute {
  provider: string;
  /** The API's version, if the URL has one. */
  version: string | undefined;
  /** What follows the provider's name and the version. */
  path: string;
  query: string | undefined;
}

const VERSION = /^v1(alpha|beta)?$/;
const NAME = /^[a-z][a-z0-9-]{0,31}$/;

/**
 * Some clients add the version to their base URL and some expect it there, and people end one with
 * a slash. So the version may be missing or come twice, and an empty segment counts for nothing.
 */
export function modelRouteOf(request: IncomingMessage): ModelRoute | undefined {
  const { method, url = '' } = request;
  const [, whole = '', query] = /^([^?]*)(?:\?(.*))?$/.exec(url) ?? [];
  const segments = whole.split('/').filter(Boolean);
  const [provider = ''] = segments;
  const route = { provider, ...afterVersions(segments.slice(1)), query };
  const mayBeProvider = NAME.test(provider) && !RESERVED_PROVIDER_NAMES.includes(provider);
  if (MODEL_DIALECTS.some((name) => name === provider)) return route;
  if (mayBeProvider && route.version) return route;

  // With Gongbu's bare address as its base URL, a client is told the right one in its own format.
  const { path } = afterVersions(segments);
  const meant = MODEL_DIALECTS.find((dialect) => findEndpoint(dialect, method, path));
  if (meant) return { provider: meant, version: undefined, path: '', query };
  return mayBeProvider && findEndpoint('openai', method, route.path) ? route : undefined;
}

/** Of two versions, the second is the one that the client itself added. */
function afterVersions(segments: string[]): Pick<ModelRoute, 'version' | 'path'> {
  let start = 0;
  while (VERSION.test(segments[start] ?? '')) start++;
  const path = ['', ...segments.slice(start)].join('/');
  return { version: segments[start - 1], path };
}
