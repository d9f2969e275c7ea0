import { createByteClient } from '@hubu/client';
import { hubRoutes } from '@hubu/contracts/hub';
import { isLoopback } from '@hubu/service';
import { CliError, usageError } from '../frame/cli-error';
import { readPassword, readSecret } from '../input/read-secret';
import { orStop } from '../services/call-failure';

export interface LoginOptions {
  email?: string;
  hub?: string;
  allowHttp?: boolean;
}

const HOW_TO_SIGN_IN =
  'Give the link that "hubu open --print" or an invitation gave you, or add --email for a password.';

/** The text is never repeated in a message, since a link holds a secret. */
export function readHubUrl(typed: string, { allowHttp }: LoginOptions): URL {
  const text = typed.trim();
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw usageError(
      'That is not an http or https address.',
      'Write it like https://hubu.example.com.',
    );
  }
  if (url.protocol === 'http:' && !isLoopback(url.host) && !allowHttp) {
    throw usageError(
      `Over plain http, anyone on the way to ${url.host} could read your sign-in.`,
      'Use its https address, or add --allow-http.',
    );
  }
  return url;
}

/** Signs in as a browser does. The two halves of that session, joined, are a bearer. */
export async function openSession(
  url: URL,
  options: LoginOptions,
): Promise<{ credential: string; expires_at: string }> {
  const { headers, bytes } = await signIn(url, options);
  const cookie = /hubu_session_[\w-]+=([\w-]+)/.exec(String(headers['set-cookie']))?.[1];
  if (!cookie) {
    throw new CliError(`${url.origin} opened no session.`, "Check that it is the hub's address.");
  }
  const { proof, expires_at } = JSON.parse(bytes.toString());
  return { credential: `${cookie}.${proof}`, expires_at };
}

async function signIn(
  url: URL,
  { email, hub: slug }: LoginOptions,
): Promise<{ headers: Record<string, unknown>; bytes: Buffer }> {
  const hub = createByteClient(hubRoutes, { baseUrl: url.origin });
  if (email !== undefined) {
    const password = await readPassword();
    return orStop(hub.signInWithPassword({ email, password, hub: slug }));
  }
  const link = url.hash ? url : URL.parse(await readSecret('sign-in link', HOW_TO_SIGN_IN));
  if (!link?.hash) throw usageError('That is not a sign-in link.', HOW_TO_SIGN_IN);
  const input = { link_secret: link.hash.slice(1) };
  return orStop(link.pathname === '/join' ? hub.acceptInvitation(input) : hub.openSession(input));
}
