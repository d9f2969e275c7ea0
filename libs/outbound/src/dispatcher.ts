import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import { Agent, buildConnector } from 'undici';
import { reportFailedConnection } from './failures';
import type { Target } from './proxy-settings';
import { findRoute, targetOf, type Reach } from './route';
import { openTunnel } from './tunnel';

const CONNECT_TIMEOUT_MS = 10_000;

export interface DispatcherOptions
  extends Reach, Pick<Agent.Options, 'headersTimeout' | 'bodyTimeout' | 'maxResponseSize'> {
  /** Makes the error of a connection that was never made, so of a request that was not sent. */
  explain?(error: unknown): Error;
}

/**
 * The way out for every request that leaves the installation. The proxy and the guard are applied
 * as each socket opens, so they also cover redirects and a name whose address changes.
 */
export function createDispatcher(options: DispatcherOptions = {}): Agent {
  const { headersTimeout, bodyTimeout, maxResponseSize } = options;
  const { explain = (error) => error as Error } = options;
  const secure = promisify(buildConnector({ timeout: CONNECT_TIMEOUT_MS }));

  async function connect(to: buildConnector.Options): Promise<Socket> {
    const httpSocket = await openSocket(targetOf(to), options);
    return to.protocol === 'https:'
      ? (secure({ ...to, httpSocket }) as Promise<Socket>)
      : httpSocket;
  }
  return new Agent({
    headersTimeout,
    bodyTimeout,
    maxResponseSize,
    connect: (to, done) =>
      void connect(to).then(
        (socket) => done(null, socket),
        (error: unknown) => {
          reportFailedConnection(to.hostname, error);
          done(explain(error), null);
        },
      ),
  });
}

/** Opens a socket to a URL's host and closes it, sending nothing. */
export async function knock(url: string, reach: Reach): Promise<void> {
  (await openSocket(targetOf(new URL(url)), reach)).destroy();
}

async function openSocket(target: Target, reach: Reach): Promise<Socket> {
  const route = await findRoute(target, reach);
  if ('proxy' in route) return openTunnel(route.proxy, route.host, target.port, CONNECT_TIMEOUT_MS);
  const connect = buildConnector({
    timeout: CONNECT_TIMEOUT_MS,
    autoSelectFamily: true,
    lookup: (_, __, done) => process.nextTick(done, null, route.addresses),
  });
  const to = { protocol: 'http:', hostname: target.host, port: String(target.port) };
  return promisify(connect)(to) as Promise<Socket>;
}
