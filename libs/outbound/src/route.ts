import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { bareHost, mayConnect, type AllowedHosts } from './address-guard';
import { BlockedError } from './failures';
import { isThisMachine, proxyFor, type Proxy, type Target } from './proxy-settings';

export type Resolve = (host: string) => Promise<LookupAddress[]>;

export interface Guard {
  allowed: AllowedHosts;
  /** The setting that `allowed` came from, which a refusal names. */
  setting: string;
}

export interface Reach {
  /** For addresses that someone other than the operator gave. */
  guard?: Guard;
  /** One of our own services, which no proxy stands before. */
  isOwnService?: boolean;
  resolve?: Resolve;
}

/** Straight to one of these addresses, or to the host that a proxy is asked for. */
export type Route = { addresses: LookupAddress[] } | { proxy: Proxy; host: string };

const systemResolver: Resolve = (host) => lookup(host, { all: true });

export function targetOf({
  protocol,
  hostname,
  port,
}: Pick<URL, 'protocol' | 'hostname' | 'port'>): Target {
  return {
    protocol,
    host: hostname.replace(/[[\]]/g, ''),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

/** Rejects with a `BlockedError` if the guard objects. */
export async function findRoute(target: Target, reach: Reach): Promise<Route> {
  const { host, protocol } = target;
  const { guard, isOwnService, resolve = systemResolver } = reach;
  const proxy = isOwnService ? undefined : proxyFor(target, process.env);
  const isJudged = guard && !guard.allowed.names.has(bareHost(host));
  if (proxy && !isJudged) return { proxy, host };

  const family = isIP(host);
  const finding = family ? Promise.resolve([{ address: host, family }]) : resolve(host);
  if (!isJudged) return { addresses: await finding };
  const found = await finding.catch((error: unknown) => {
    throw proxy ? unknownHere(host, guard) : error;
  });
  const addresses = found.filter(({ address }) => mayConnect(host, address, guard.allowed));
  const [first] = addresses;
  if (!first) throw notPublic(host, guard);
  if (!proxy || isThisMachine(first.address)) return { addresses };

  // Proxies allow hosts by name, but look the name up again and may get another address. A host
  // there would lack the certificate. Without TLS, only the address that was judged is safe.
  const mayGoByName = protocol === 'https:' && addresses.length === found.length;
  return { proxy, host: mayGoByName ? host : first.address };
}

/** The guard's objection to a URL as it resolves now, if it has one. Nothing is connected to. */
export function objectionTo(url: string, reach: Reach): Promise<BlockedError | undefined> {
  return findRoute(targetOf(new URL(url)), reach).then(
    () => undefined,
    (error: unknown) => (error instanceof BlockedError ? error : undefined),
  );
}

function notPublic(host: string, { setting }: Guard): BlockedError {
  return new BlockedError(
    `is at ${host}, a private, loopback or link-local address that the operator has not listed in ${setting}`,
  );
}

function unknownHere(host: string, { setting }: Guard): BlockedError {
  return new BlockedError(
    `is at ${host}, a name that cannot be looked up here to check its address. To leave that to the proxy, the operator must list it in ${setting}`,
  );
}
