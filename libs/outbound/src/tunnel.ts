import { isIPv6, type Socket } from 'node:net';
import { buildConnector, Client } from 'undici';
import { describeFailure, ProxyError } from './failures';
import type { Proxy } from './proxy-settings';

const STATUS_ADVICE: Record<number, string> = {
  403: 'have it allow this host, or list the host in NO_PROXY',
  407: 'check the user and password there',
};

/**
 * A socket to `host` through the proxy. Plain HTTP is tunnelled too: if the proxy forwarded
 * requests, its own refusal could not be told from the answer of a host that did the work.
 */
export async function openTunnel(
  { variable, origin, authorization }: Proxy,
  host: string,
  port: number,
  timeoutMs: number,
): Promise<Socket> {
  const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const connect = buildConnector({ timeout: timeoutMs });
  const client = new Client(origin, {
    headersTimeout: timeoutMs,
    // undici would check the certificate of an https proxy against the Host header.
    connect: (to, done) => connect({ ...to, servername: undefined }, done),
  });
  const headers = { host: path, 'proxy-authorization': authorization };
  try {
    const { statusCode, socket } = await client.connect({ path, headers });
    if (statusCode >= 200 && statusCode < 300) return socket as Socket;
    socket.on('error', () => undefined).destroy();
    const advice = STATUS_ADVICE[statusCode] ?? 'see whether it can reach this host';
    throw new ProxyError(`the proxy in ${variable} answered ${statusCode} for ${path}; ${advice}`);
  } catch (error) {
    if (error instanceof ProxyError) throw error;
    const cause = describeFailure(error);
    throw new ProxyError(`the proxy in ${variable} opened no connection to ${path}: ${cause}`);
  } finally {
    void client.destroy();
  }
}
