import { inspect } from 'node:util';
import { freePort, listenOnLoopback, startConnectProxy, type ConnectProxy } from '@hubu/testing';
import { request } from 'undici';
import { createDispatcher, knock } from './dispatcher';

let proxy: ConnectProxy;
let server: Awaited<ReturnType<typeof listenOnLoopback>>;
let url: string;
let received: object[];

beforeAll(async () => {
  proxy = await startConnectProxy();
  server = await listenOnLoopback(({ headers }, response) => {
    received.push(headers);
    response.end('hello');
  });
  url = proxy.publish('plain.corp.test', server.origin, 'http');
});
beforeEach(() => {
  received = [];
  proxy.asked.length = 0;
  proxy.fault = undefined;
  jest.replaceProperty(process, 'env', { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url });
});
afterAll(async () => {
  jest.restoreAllMocks();
  await Promise.all([proxy.close(), server.close()]);
});

/** Gives the answer's text, or the error of a connection that was never made. */
async function get(address: string) {
  const explain = (cause: unknown) => new Error('not sent', { cause });
  const dispatcher = createDispatcher({ explain });
  try {
    return await (await request(address, { dispatcher })).body.text();
  } catch (error) {
    expect(error.message).toBe('not sent');
    return inspect(error.cause, { showHidden: true, depth: null });
  } finally {
    await dispatcher.destroy();
  }
}

it("tunnels plain HTTP, and shows the host nothing of the proxy's credentials", async () => {
  expect(await get(url)).toBe('hello');
  expect(await get(server.origin)).toBe('hello');
  expect(proxy.asked).toEqual(['plain.corp.test:80']);
  expect(received[0]).toEqual({ host: 'plain.corp.test', connection: 'keep-alive' });
});

it.each([
  [403, 'answered 403 for plain.corp.test:80; have it allow this host'],
  [503, 'answered 503'],
  ['reset', 'opened no connection'],
] as const)('sends nothing when the proxy gives %s, and asks once', async (fault, text) => {
  proxy.fault = fault;
  const failure = await get(url);
  expect(failure).toContain(`the proxy in HTTP_PROXY ${text}`);
  expect(failure).not.toMatch(/proxy-user|Basic/);
  expect([proxy.asked.length, received]).toEqual([1, []]);
  await expect(knock(url, {})).rejects.toThrow(text);
});

it('names a wrong password and a proxy that is down, and never goes around it', async () => {
  process.env['HTTP_PROXY'] = proxy.url.replace('@', 'wrong@');
  expect(await get(url)).toContain('answered 407');
  process.env['HTTP_PROXY'] = `127.0.0.1:${await freePort()}`;
  expect(await get(url)).toContain('ECONNREFUSED');
  expect(received).toEqual([]);
});

it("checks the host's certificate inside the tunnel", async () => {
  expect(await get(proxy.publish('secure.corp.test', server.origin))).toContain('SELF_SIGNED');
  expect(received).toEqual([]);
});
