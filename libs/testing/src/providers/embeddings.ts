import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** Each is one direction, so words of one line are "synonyms" that share no letters. */
const CONCEPTS = [/\b(car|automobile)\b/i, /\b(dog|hound)\b/i, /\b(doctor|physician)\b/i];

/** What each server answers to a text that is longer than its model takes. */
const TOO_LONG_ANSWERS = {
  'llama.cpp': [500, { error: { code: 500, message: 'input is too large', type: 'server_error' } }],
  Ollama: [400, { error: { message: 'the input length exceeds the context length' } }],
  TEI: [413, { code: 413, message: 'Input validation error', type: 'Validation' }],
  OpenAI: [400, { error: { message: 'Please reduce your prompt', type: 'invalid_request_error' } }],
} as const;

export interface EmbeddingsStandIn {
  /** The base, ending in `/v1`. */
  url: string;
  key: string;
  dimensions: number;
  fault: 'error' | 'hang' | 'garbage' | undefined;
  /** A request with a text that holds this is refused with a 400. */
  refuses?: string;
  /** A request with a text of more characters is refused as that server would. */
  limit?: { length: number; of: keyof typeof TOO_LONG_ANSWERS };
  close(): Promise<void>;
}

/** Speaks OpenAI's embeddings API with made-up vectors. It tests plumbing, never quality. */
export async function startEmbeddingsStandIn(dimensions: number): Promise<EmbeddingsStandIn> {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { input } = (await json(request)) as { input: string[] };
    const { key, fault, refuses, limit } = standIn;
    const answer = (status: number, body: object): void => {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    };
    if (fault === 'hang') return;
    if (request.url !== '/v1/embeddings') return answer(404, {});
    if (request.headers.authorization !== `Bearer ${key}`) return answer(401, {});
    if (fault) return answer(fault === 'error' ? 500 : 200, { error: { message: `bad ${key}` } });
    if (refuses && input.some((text) => text.includes(refuses))) return answer(400, {});
    if (limit && input.some((text) => text.length > limit.length)) {
      const [status, body] = TOO_LONG_ANSWERS[limit.of];
      return answer(status, body);
    }

    const data = input.map((text, index) => {
      const embedding = new Array<number>(standIn.dimensions).fill(0);
      const concept = CONCEPTS.findIndex((pattern) => pattern.test(text));
      embedding[standIn.dimensions - 2 - concept] = 1;
      return { object: 'embedding', index, embedding };
    });
    // The API promises an index for each, not an order.
    answer(200, { object: 'list', data: data.reverse() });
  }
  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const standIn: EmbeddingsStandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    key: 'sk-embeddings-stand-in',
    dimensions,
    fault: undefined,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return standIn;
}
