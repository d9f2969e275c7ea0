import type { IncomingMessage } from 'node:http';
import { SESSION_PROOF_HEADER } from '@hubu/contracts/hub';
import { hashToken } from '@hubu/service';
import { parse, serialize } from 'cookie';

/**
 * A browser session's secret has two halves. Scripts cannot read the cookie, and other origins
 * cannot read the proof. That stops forged requests, and also a server on another port of the same
 * host, such as one that an agent runs: browsers send it the cookie.
 */
export function joinHalves(cookie: string, proof: string): string {
  return `${cookie}.${proof}`;
}

export function sessionSecret(request: IncomingMessage): string | undefined {
  const cookie = parse(request.headers.cookie ?? '')[cookieName(request)];
  const proof = request.headers[SESSION_PROOF_HEADER];
  return cookie && typeof proof === 'string' ? joinHalves(cookie, proof) : undefined;
}

export function sessionCookie(
  request: IncomingMessage,
  value: string,
  { expires, secure }: { expires: Date; secure: boolean },
): string {
  const scope = { path: '/api', httpOnly: true, sameSite: 'strict' } as const;
  return serialize(cookieName(request), value, { ...scope, expires, secure });
}

/** Cookies ignore ports, so two hubs on one host would otherwise sign each other out. */
function cookieName({ headers }: IncomingMessage): string {
  return `hubu_session_${hashToken(headers.host ?? '').slice(0, 8)}`;
}
