import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

interface Heard {
  method: string | undefined;
  /** Exactly as it arrived. */
  url: string | undefined;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface EchoApi {
  url: string;
  heard: Heard[];
  /** Replaces the echo for the next request alone. */
  answerNext(answer: (response: ServerResponse) => unknown): void;
  close(): void;
}

/** An HTTP API on loopback that keeps each request, and answers with its URL and headers. */
export async function startEchoApi(): Promise<EchoApi> {
  const heard: Heard[] = [];
  const answers: Parameters<EchoApi['answerNext']>[0][] = [];
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      const { method, url, headers } = request;
      heard.push({ method, url, headers, body });
      const answer = answers.shift();
      if (answer) return answer(response);
      return response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ url, headers }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    heard,
    answerNext: (answer) => void answers.push(answer),
    close: () => server.close().closeAllConnections(),
  };
}
