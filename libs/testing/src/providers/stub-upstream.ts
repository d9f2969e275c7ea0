import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  method: string;
  headers: IncomingHttpHeaders;
  body: string;
  id?: number;
  params: { name?: string; arguments?: Record<string, unknown>; requestId?: number };
}

/** A Streamable HTTP server written by hand, so that a test can make it break the rules. */
export interface StubUpstream {
  origin: string;
  url: string;
  tools: unknown[];
  sessions: Set<string>;
  received: Received[];
  /** The `tools/call` requests that it accepted. */
  calls(): Received[];
  /** Whether a request may pass. By default all may. */
  admits(headers: IncomingHttpHeaders): boolean;
  /** Gives a call's result, or nothing if it has dealt with the response itself. */
  onCall(call: Received, response: ServerResponse): object | undefined;
  /** Gives true if it has dealt with the request. */
  intercept(request: IncomingMessage, response: ServerResponse, body: string): boolean;
  announceToolsChange(): void;
  close(): Promise<void>;
}

export function stubTool(name: string, more: object = {}): object {
  return { name, description: `Does ${name}.`, inputSchema: { type: 'object' }, ...more };
}

export async function startStubUpstream(
  behaviour: Partial<StubUpstream> = {},
): Promise<StubUpstream> {
  const streams = new Set<ServerResponse>();
  const server = createServer((request, response) => {
    void text(request).then(
      (body) => serve(stub, streams, request, response, body),
      () => undefined,
    );
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stub: StubUpstream = {
    origin,
    url: `${origin}/mcp`,
    tools: [stubTool('echo'), stubTool('look', { annotations: { readOnlyHint: true } })],
    sessions: new Set(),
    received: [],
    calls: () => stub.received.filter(({ method }) => method === 'tools/call'),
    admits: () => true,
    onCall: ({ params }) => ({
      content: [],
      structuredContent: { tool: params.name, ...params.arguments },
    }),
    intercept: () => false,
    announceToolsChange() {
      for (const stream of streams) {
        stream.write('data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n\n');
      }
    },
    async close() {
      server.close();
      server.closeAllConnections();
    },
    ...behaviour,
  };
  return stub;
}

function serve(
  stub: StubUpstream,
  streams: Set<ServerResponse>,
  request: IncomingMessage,
  response: ServerResponse,
  body: string,
): unknown {
  const { headers } = request;
  if (stub.intercept(request, response, body)) return undefined;
  if (request.url !== '/mcp') return response.writeHead(404).end();
  if (!stub.admits(headers)) return response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();

  const message: Received = { params: {}, ...JSON.parse(body || '{}'), headers, body };
  const session =
    message.method === 'initialize' ? randomUUID() : String(headers['mcp-session-id']);
  if (message.method === 'initialize') stub.sessions.add(session);
  if (!stub.sessions.has(session)) return response.writeHead(404).end();
  if (request.method === 'DELETE')
    return response.writeHead(stub.sessions.delete(session) ? 204 : 404).end();
  if (request.method === 'GET') {
    streams.add(response.once('close', () => streams.delete(response)));
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n');
  }

  stub.received.push(message);
  if (message.id === undefined) return response.writeHead(202).end();
  const result = resultOf(stub, message, response);
  if (!result) return undefined;
  response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': session });
  return response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
}

function resultOf(
  stub: StubUpstream,
  message: Received,
  response: ServerResponse,
): object | undefined {
  if (message.method === 'tools/call') return stub.onCall(message, response);
  if (message.method === 'tools/list') return { tools: stub.tools };
  if (message.method !== 'initialize') return {};
  const serverInfo = { name: 'stub', version: '1' };
  return {
    protocolVersion: '2025-11-25',
    capabilities: { tools: { listChanged: true } },
    serverInfo,
  };
}
