import type { OutputOf, RequestOf } from '@hubu/contracts';
import { SESSION_PROOF_HEADER, type hubRoutes } from '@hubu/contracts/hub';
import { parseJson, stringifyJson } from '@hubu/json';

type Routes = typeof hubRoutes;

/** The compiler holds these to the contract, whose schemas are too heavy to download. */
const ROUTES = {
  whoAmI: ['GET', '/api/me'],
  openSession: ['POST', '/api/session'],
  endSession: ['POST', '/api/session/end'],
  signInWithPassword: ['POST', '/api/session/password'],
  setPassword: ['POST', '/api/me/password'],
  readInvitation: ['POST', '/api/invitation'],
  acceptInvitation: ['POST', '/api/invitation/accept'],
  readConsent: ['GET', '/api/consents/:id'],
  decideConsent: ['POST', '/api/consents/:id/decide'],
  callTool: ['POST', '/api/tools/:tool/call'],
  listConfirmations: ['GET', '/api/confirmations'],
  getConfirmation: ['GET', '/api/confirmations/:id'],
  decideConfirmation: ['POST', '/api/confirmations/:id/decide'],
} as const satisfies { [Name in keyof Routes]?: [Routes[Name]['method'], Routes[Name]['path']] };

/** Where the page keeps its half of the session. */
export const PROOF_KEY = 'hubu.session-proof';

const TIMEOUT_MS = 45_000;

export class HubError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  get isSignedOut(): boolean {
    return this.code === 'missing_token' || this.code === 'invalid_token';
  }
}

export async function callHub<Name extends keyof typeof ROUTES>(
  name: Name,
  input: RequestOf<Routes[Name]>,
): Promise<OutputOf<Routes[Name]>> {
  const [method, pattern] = ROUTES[name];
  const given = new Map<string, unknown>(
    Object.entries(input).filter(([, value]) => value !== undefined),
  );
  const path = pattern.replace(/:(\w+)/g, (_, key: string) => {
    const value = encodeURIComponent(String(given.get(key)));
    given.delete(key);
    return value;
  });
  const query = new URLSearchParams([...given].map(([key, value]) => [key, String(value)]));
  const { ok, body } = await (method === 'GET'
    ? exchange(`${path}?${query}`, { method })
    : exchange(path, { method, body: stringifyJson(Object.fromEntries(given)) }));
  if (ok) return body as OutputOf<Routes[Name]>;
  const { error_code, error } = body as Record<'error_code' | 'error', string>;
  throw new HubError(error_code, error);
}

async function exchange(url: string, init: RequestInit): Promise<{ ok: boolean; body: unknown }> {
  const headers = {
    'content-type': 'application/json',
    [SESSION_PROOF_HEADER]: localStorage.getItem(PROOF_KEY) ?? '',
  };
  try {
    const response = await fetch(url, {
      ...init,
      headers,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { ok: response.ok, body: parseJson(await response.text()) };
  } catch {
    const doubt = init.method === 'GET' ? '' : ', so this may or may not have been done';
    throw new HubError('no_answer', `the hub did not answer${doubt}`);
  }
}
