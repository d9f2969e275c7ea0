import type { IncomingMessage } from 'node:http';
import { Refusal, type EdgeCode } from '@hubu/contracts';

const LOOPBACK = String.raw`(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?`;
const LOOPBACK_HOST = new RegExp(`^${LOOPBACK}$`, 'i');
const LOOPBACK_ORIGIN = new RegExp(`^https?://${LOOPBACK}$`, 'i');

export function isLoopback(host: string): boolean {
  return LOOPBACK_HOST.test(host);
}

const RELAYED = ['forwarded', 'x-forwarded-for', 'x-forwarded-proto', 'x-real-ip', 'via', 'origin'];

/** A proxy or a browser on this machine connects from loopback too, but acts for someone else. */
export function isDirectLoopback({ socket, headers }: IncomingMessage): boolean {
  return (
    /^(::1$|(::ffff:)?127\.)/.test(socket.remoteAddress ?? '') &&
    isLoopback(headers.host ?? '') &&
    !RELAYED.some((name) => name in headers)
  );
}

/** Keeps web pages, and names rebound to this machine, away from a service on loopback. */
export function refuseForeignCaller(
  { headers: { host, origin } }: IncomingMessage,
  publicUrl: URL | undefined,
): Refusal<EdgeCode> | undefined {
  if (host !== undefined && !isLoopback(host) && host !== publicUrl?.host) {
    return new Refusal('host_not_allowed', 'Host: must be localhost, 127.0.0.1 or [::1]');
  }
  if (origin !== undefined && !LOOPBACK_ORIGIN.test(origin) && origin !== publicUrl?.origin) {
    return new Refusal('origin_not_allowed', 'Origin: pages of other sites may not call here');
  }
  return undefined;
}
