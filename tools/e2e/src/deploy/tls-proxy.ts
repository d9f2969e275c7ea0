import { once } from 'node:events';
import { request as forward } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { newCertificate } from '@hubu/testing';

export interface TlsProxy {
  url: string;
  /** The self-signed certificate, which a client has to trust. */
  certificateFile: string;
  close(): void;
}

/** Ends TLS as a usual proxy does: it keeps `Host`, and adds its client to `X-Forwarded-For`. */
export async function startTlsProxy(target: string): Promise<TlsProxy> {
  const { file: certificateFile, keys } = newCertificate();
  const server = createServer(keys, (request, response) => {
    const { method, url: path, socket } = request;
    const hops = [request.headers['x-forwarded-for'], socket.remoteAddress].filter(Boolean);
    const headers = { ...request.headers, 'x-forwarded-for': hops.join(', ') };
    const onward = forward(target, { method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    certificateFile,
    close: () => server.close().closeAllConnections(),
  };
}
