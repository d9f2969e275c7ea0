import type { OutgoingHttpHeaders } from 'node:http';
import type { Folder } from '../admission/store';
import type { Meter } from '../meter';
import { refuse, type ModelRefusal } from '../refusals';
import { headersFor, passedOnHeaders, withoutKey } from '../upstream/headers';
import type { FreeAnswer, FreeRequest } from '../upstream/transport';
import type { Upstream } from '../upstream/upstreams';
import type { Visit } from '../visit';
import type { FileApi } from './file-apis';

/** A request about files, from an agent that may make it. */
export interface FileVisit {
  meter: Meter;
  visit: Visit;
  api: FileApi;
  upstream: Upstream;
  agentKey: string;
  folder: Folder;
}

export const NO_ANSWER = refuse(
  'provider_unreachable',
  'the provider gave no answer that can be read. Files cost nothing, so try again shortly',
);

/** `path` is what follows `/files` in the provider's URL. */
export function requestTo({ visit, upstream }: FileVisit, method: string, path = ''): FreeRequest {
  const beta = visit.query.get('beta') === 'true' && !path.includes('?') ? '?beta=true' : '';
  return {
    origin: upstream.origin,
    method,
    path: `${upstream.basePath}/files${path}${beta}`,
    headers: headersFor(visit, upstream),
  };
}

/** Gives the client the provider's answer. */
export function passOn(
  { visit, upstream }: FileVisit,
  answer: FreeAnswer | undefined,
  ownHeaders?: OutgoingHttpHeaders,
): ModelRefusal | undefined {
  if (!answer) return NO_ANSWER;
  const headers = { ...passedOnHeaders(answer.headers), ...ownHeaders };
  visit.reply(answer.status, headers, withoutKey(answer.text, upstream));
  return undefined;
}

export function succeeded(answer: FreeAnswer | undefined): answer is FreeAnswer {
  return answer !== undefined && answer.status < 300;
}
