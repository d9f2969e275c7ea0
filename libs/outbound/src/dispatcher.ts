import type { Socket } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { proxyFor } from './proxy-settings';
import { openTunnel } from './tunnel';

const CONNECT_TIMEOUT_MS = 10_000;

/** For requests to addresses that the operator chose. It honours the proxy variables. */
export function createDispatcher(options: Agent.Options = {}): Agent {
  const connect = buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  async function open(to: buildConnector.Options): Promise<Socket> {
    const port = Number(to.port || (to.protocol === 'https:' ? 443 : 80));
    const proxy = proxyFor({ protocol: to.protocol, host: to.hostname, port }, process.env);
    const httpSocket = proxy && (await openTunnel(proxy, to.hostname, port, CONNECT_TIMEOUT_MS));
    if (httpSocket && to.protocol !== 'https:') return httpSocket;
    return new Promise((resolve, reject) =>
      connect({ ...to, httpSocket }, (error, socket) => (error ? reject(error) : resolve(socket))),
    );
  }
  return new Agent({
    ...options,
    connect: (to, done) =>
      void open(to).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      ),
  });
}
