import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { bareHost, mayConnect, type AllowedHosts } from './address-guard';

const CONNECT_TIMEOUT_MS = 10_000;

export type Resolve = (host: string) => Promise<LookupAddress[]>;

export const systemResolver: Resolve = (host) => lookup(host, { all: true });

/** The addresses of a host that the guard permits, which may be none. */
export async function permittedAddresses(
  host: string,
  allowed: AllowedHosts,
  resolve = systemResolver,
): Promise<LookupAddress[]> {
  const address = bareHost(host);
  const family = isIP(address);
  const found = family ? [{ address, family }] : await resolve(host);
  return found.filter(({ address }) => mayConnect(host, address, allowed));
}

/**
 * Connects only to what `addressesOf` gives, asking as each socket opens. `explain` makes the error
 * of a connection that was never made. There is no timeout after that: give requests a signal.
 */
export function createAgent(addressesOf: Resolve, explain: (error: unknown) => Error): Agent {
  const connect = buildConnector({
    timeout: CONNECT_TIMEOUT_MS,
    autoSelectFamily: true,
    lookup: (host, _, done) =>
      void addressesOf(host).then(
        (addresses) => done(null, addresses),
        (error: Error) => done(error, []),
      ),
  });
  return new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(options, done) {
      const fail = (error: unknown): void => done(explain(error), null);
      // Node looks up only names, so a literal address is judged here.
      const judged = isIP(options.hostname) ? addressesOf(options.hostname) : Promise.resolve();
      judged
        .then(() => connect(options, (error, socket) => (error ? fail(error) : done(null, socket))))
        .catch(fail);
    },
  });
}
