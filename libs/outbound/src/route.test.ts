import { allowedHostsSetting } from './address-guard';
import { BlockedError } from './failures';
import { proxyFor } from './proxy-settings';
import { findRoute, targetOf } from './route';

const PROXY = 'http://proxy.test:3128';
const proxyOf = (url: string, env: NodeJS.ProcessEnv) => proxyFor(targetOf(new URL(url)), env);

describe('the proxy variables', () => {
  it.each([
    ['https://a.test', { HTTPS_PROXY: PROXY }, PROXY],
    ['https://a.test', { https_proxy: PROXY, HTTPS_PROXY: 'http://other.test' }, PROXY],
    ['https://a.test', { https_proxy: '', HTTPS_PROXY: ` ${PROXY}/ ` }, PROXY],
    ['https://a.test', { HTTPS_PROXY: 'proxy.test:3128' }, PROXY],
    ['http://a.test', { http_proxy: PROXY }, PROXY],
    ['http://a.test', { HTTPS_PROXY: PROXY }, undefined],
    ['https://a.test', { HTTP_PROXY: PROXY }, undefined],
    ['https://a.test', { HTTPS_PROXY: PROXY, no_proxy: 'a.test' }, undefined],
  ])('send %s with %j through %s', (url, env, origin) => {
    expect(proxyOf(url, env)?.origin).toBe(origin);
  });

  it.each(['localhost', 'App.Localhost.', '127.8.0.1', '[::1]', '[::ffff:127.0.0.1]', '0.0.0.0'])(
    'never apply to %s',
    (host) => expect(proxyOf(`https://${host}`, { HTTPS_PROXY: PROXY })).toBeUndefined(),
  );

  it.each([
    ['*', 'a.test', true],
    ['x.test, A.Test', 'a.test.', true],
    ['x.test a.test', 'api.a.test', true],
    ['.a.test', 'a.test', true],
    ['*.a.test', 'api.a.test', true],
    ['a.test', 'banana.test', false],
    [',', 'a.test', false],
    ['a.test:443', 'a.test', true],
    ['a.test:8443', 'a.test', false],
    ['10.0.0.0/8', '10.1.2.3', true],
    ['10.0.0.0/8', '192.168.0.1', false],
    ['2.3', '10.1.2.3', false],
    ['10.1.2.3:443', '10.1.2.3', true],
    ['fd00::1', '[fd00:0::1]', true],
    ['[fd00::1]:443', '[fd00::1]', true],
    ['fd00::/8', '[fd12::1]', true],
  ])('with NO_PROXY=%s, reach %s directly: %s', (NO_PROXY, host, isDirect) => {
    expect(!proxyOf(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(isDirect);
  });

  it.each([
    ['me:p%40ss@proxy.test', 'me:p@ss'],
    ['http://me:100%@proxy.test', 'me:100%'],
    ['http://token@proxy.test', 'token:'],
  ])('take the credentials in %s', (HTTPS_PROXY, credentials) => {
    expect(proxyOf('https://a.test', { HTTPS_PROXY })).toMatchObject({
      origin: 'http://proxy.test',
      authorization: `Basic ${btoa(credentials)}`,
    });
  });

  it.each([
    'socks5://me:secret@proxy.test',
    'http://me:secret#1@proxy.test',
    'secret:12/3@proxy.test',
  ])('refuse %s without repeating it', (https_proxy) => {
    const read = () => proxyOf('https://a.test', { https_proxy });
    expect(read).toThrow('https_proxy must be like');
    expect(read).not.toThrow('secret');
  });
});

describe('the guard behind a proxy', () => {
  // Only routes are worked out here. Nothing is connected to.
  const NAMES: Record<string, string[]> = {
    'public.test': ['93.184.215.14'],
    'mixed.test': ['10.0.0.1', '93.184.215.14'],
    'private.test': ['10.0.0.1'],
    'here.test': ['127.0.0.1'],
  };
  const resolve = async (host: string) => {
    if (!NAMES[host]) throw new Error('not found');
    return NAMES[host].map((address) => ({ address, family: 4 }));
  };
  const routeTo = (url: string, hosts = '') =>
    findRoute(targetOf(new URL(url)), {
      guard: { allowed: allowedHostsSetting.parse(hosts), setting: 'ALLOW_HOSTS' },
      resolve,
    });
  beforeAll(() => {
    jest.replaceProperty(process, 'env', { HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY });
  });
  afterAll(() => jest.restoreAllMocks());

  it.each([
    ['https://public.test', '', 'public.test'],
    ['http://public.test', '', '93.184.215.14'],
    ['https://mixed.test', '', '93.184.215.14'],
    ['https://private.test', '10.0.0.0/8', 'private.test'],
    ['http://unknown.test', 'unknown.test', 'unknown.test'],
  ])('for %s, allowing "%s", asks the proxy for %s', async (url, hosts, host) => {
    expect(await routeTo(url, hosts)).toMatchObject({ proxy: { origin: PROXY }, host });
  });

  it.each(['private.test', '10.0.0.1', '[fd00::1]', 'here.test', 'unknown.test'])(
    'refuses %s',
    async (host) => {
      const refusal = await routeTo(`https://${host}`, '192.168.0.0/16').catch((error) => error);
      expect(refusal).toBeInstanceOf(BlockedError);
      expect(refusal.message).toContain('ALLOW_HOSTS');
    },
  );

  it("never asks for the proxy's own loopback", async () => {
    expect(await routeTo('http://here.test', '127.0.0.1')).toEqual({
      addresses: await resolve('here.test'),
    });
  });

  it('goes straight to one of our own services', async () => {
    const target = targetOf(new URL('http://private.test'));
    expect(await findRoute(target, { isOwnService: true, resolve })).toEqual({
      addresses: await resolve('private.test'),
    });
  });
});
