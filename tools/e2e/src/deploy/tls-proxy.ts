import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as forward } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from '@hubu/testing';

export interface TlsProxy {
  url: string;
  /** The self-signed certificate, which a client has to trust. */
  certificateFile: string;
  close(): void;
}

/** Ends TLS as a usual proxy does: it keeps `Host`, and adds its client to `X-Forwarded-For`. */
export async function startTlsProxy(target: string): Promise<TlsProxy> {
  const cwd = scratchFolder();
  const selfSigned =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=proxy ' +
    '-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';
  execFileSync('openssl', selfSigned.split(' '), { cwd, stdio: 'pipe' });
  const certificateFile = join(cwd, 'cert.pem');
  const keys = { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(certificateFile) };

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
