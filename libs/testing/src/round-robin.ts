import { request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from './providers/loopback-server';

export interface RoundRobin {
  url: string;
  /** The replicas' URLs. Add to it as they start. */
  targets: string[];
  close(): Promise<void>;
}

/** A load balancer with no stickiness. It tries the next replica only if one refuses to connect. */
export async function startRoundRobin(): Promise<RoundRobin> {
  const targets: string[] = [];
  let turn = 0;

  function relay(
    request: IncomingMessage,
    body: Buffer,
    response: ServerResponse,
    [target, ...others]: string[],
  ): void {
    if (!target) return void response.destroy();
    const { method, url, headers } = request;
    const sent = forward(target + url, { method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      pipeline(reply, response, () => undefined);
    });
    sent.on('error', ({ code }: NodeJS.ErrnoException) =>
      relay(request, body, response, code === 'ECONNREFUSED' ? others : []),
    );
    sent.end(body);
  }

  const { origin, close } = await listenOnLoopback((request, response) => {
    const first = turn++ % targets.length;
    const order = [...targets.slice(first), ...targets.slice(0, first)];
    buffer(request).then(
      (body) => relay(request, body, response, order),
      () => response.destroy(),
    );
  });
  return { url: origin, targets, close };
}
