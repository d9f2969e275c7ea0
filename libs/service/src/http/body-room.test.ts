import { once } from 'node:events';
import { IncomingMessage } from 'node:http';
import { connect, Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Refusal } from '@hubu/contracts';
import { Router } from 'express';
import fc from 'fast-check';
import { createLogger } from '../logger';
import { readBodyBytes } from './body';
import { leaveRoom, takeRoom } from './body-room';
import { listen, type HttpServer } from './server';

const MIB = 1024 * 1024;
const LARGE = 'x'.repeat(MIB);
const POST = 'POST /read HTTP/1.1\r\nhost: localhost\r\n';
const CHUNKED = `${POST}transfer-encoding: chunked\r\n\r\n${MIB.toString(16)}\r\n${LARGE}\r\n`;

const other = new IncomingMessage(new Socket());
let server: HttpServer;

beforeAll(async () => {
  const router = Router()
    .get('/slow', () => undefined)
    .post('/read', async (request, response, next) => {
      const bytes = await readBodyBytes(request, 2 * MIB, () => 'reader');
      if (bytes instanceof Refusal) next(bytes);
      else response.end(`read ${bytes.length}`);
    });
  server = await listen({
    bind: { host: '127.0.0.1', port: 0 },
    router,
    renderRefusal: ({ code }) => ({ status: 503, body: { code } }),
    logger: createLogger('test', 'error'),
  });
});
afterEach(() => leaveRoom(other));
afterAll(() => server.close());

function send(text: string) {
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
  socket.write(text);
  return socket;
}

async function answerTo(text: string) {
  const socket = send(text);
  const [answer] = await once(socket, 'data');
  socket.destroy();
  return String(answer);
}

async function untilRoomIs(state: 'empty' | 'in use') {
  const deadline = Date.now() + 10_000;
  for (;;) {
    const found = takeRoom(other, 'other', 128 * MIB) ? 'empty' : 'in use';
    leaveRoom(other);
    if (found === state || Date.now() > deadline) return expect(found).toBe(state);
    await nextTurn();
  }
}

test('a client that leaves gives back the room of a request that waited behind another', async () => {
  const slow = 'GET /slow HTTP/1.1\r\nhost: localhost\r\n\r\n';
  const socket = send(`${slow}${POST}content-length: ${MIB}\r\n\r\n${LARGE}${slow}`);
  await untilRoomIs('in use');
  socket.end();
  await untilRoomIs('empty');
});

test('a body of no stated length takes room while it arrives', async () => {
  const socket = send(CHUNKED);
  await untilRoomIs('in use');
  socket.destroy();
  await untilRoomIs('empty');
});

test('a body of no stated length is read whole, or refused for its size or for lack of room', async () => {
  const whole = `${CHUNKED}0\r\n\r\n`;
  expect(await answerTo(whole)).toContain(`read ${MIB}`);
  const more = `${MIB.toString(16)}\r\n${LARGE}\r\n`;
  expect(await answerTo(`${CHUNKED}${more}${more}0\r\n\r\n`)).toContain('payload_too_large');
  await untilRoomIs('empty');
  takeRoom(other, 'reader', 128 * MIB);
  expect(await answerTo(whole)).toContain('overloaded');
});

test('the room is never overfilled, and a sender always leaves as much as it holds', () => {
  const step = fc.record({ body: fc.nat(11), mib: fc.nat(64) });
  fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 60 }), (steps) => {
      const bodies = Array.from({ length: 12 }, (_, index) => ({
        request: new IncomingMessage(other.socket),
        sender: `sender ${index % 4}`,
        mib: 0,
      }));
      const sum = (some: typeof bodies) => some.reduce((total, { mib }) => total + mib, 0);
      for (const { body: index, mib } of steps) {
        const body = Object.assign(bodies[index], { mib });
        const fits =
          sum(bodies.filter(({ sender }) => sender === body.sender)) <= 256 - sum(bodies);
        expect(takeRoom(body.request, body.sender, mib * MIB)).toBe(fits);
        if (!fits) body.mib = 0;
      }
      for (const { request } of bodies) leaveRoom(request);
      expect(takeRoom(other, 'other', 128 * MIB)).toBe(true);
      leaveRoom(other);
    }),
    { seed: 1 },
  );
});
