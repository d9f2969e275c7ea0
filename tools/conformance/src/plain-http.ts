import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface PlainRequest {
  port: number;
  path: string;
  headers: Record<string, string>;
  /** Makes it a POST. */
  body?: object;
}

export interface Reply<Body = Record<string, unknown>> {
  status: number;
  body: Body;
  text: string;
}

const TIMEOUT_MS = 10_000;

/**
 * The least that existing executors do: send `Connection: close`, half-close the socket and read
 * to its end, with no way to decode chunks.
 */
export async function exchange<Body>(request: PlainRequest): Promise<Reply<Body>> {
  const socket = connect(request.port, '127.0.0.1');
  socket.setTimeout(TIMEOUT_MS, () => socket.destroy(new Error(`${request.path} timed out`)));
  socket.end(encode(request));

  const bytes = await buffer(socket);
  const headEnd = bytes.indexOf('\r\n\r\n');
  if (headEnd === -1) throw new Error(`${request.path} closed without a reply`);
  const head = bytes.subarray(0, headEnd).toString();
  const content = bytes.subarray(headEnd + 4);
  if (Number(/^content-length: *(\d+)/im.exec(head)?.[1]) !== content.length) {
    throw new Error(`${request.path} answered without the right Content-Length:\n${head}`);
  }
  const text = content.toString();
  return { status: Number(head.split(' ')[1]), body: JSON.parse(text), text };
}

/** Lets the server do its work, then drops the connection with the reply unread. */
export function loseReply(request: PlainRequest): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect(request.port, '127.0.0.1');
    socket.once('readable', () => socket.destroy());
    socket.once('close', () => resolve()).once('error', reject);
    socket.end(encode(request));
  });
}

function encode({ port, path, headers, body }: PlainRequest): string {
  const content = body ? JSON.stringify(body) : '';
  const lines = Object.entries({
    Host: `127.0.0.1:${port}`,
    Connection: 'close',
    ...(body && { 'Content-Type': 'application/json' }),
    'Content-Length': Buffer.byteLength(content),
    ...headers,
  }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${body ? 'POST' : 'GET'} ${path} HTTP/1.1\r\n${lines.join('')}\r\n${content}`;
}
