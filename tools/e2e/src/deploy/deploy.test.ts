import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '@hubu/stack';
import {
  eventually,
  runCli,
  runCliJson,
  scratchFolder,
  startStack,
  type AddedAgent,
  type Stack,
} from '@hubu/testing';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from 'undici';
import { buyImage } from '../stack/purchase';
import { startTlsProxy, type TlsProxy } from './tls-proxy';

const METRICS_TOKEN = 'a-token-for-the-scraper';
const PASSWORD = ' spaces at both ends ';

let stack: Stack;
let proxy: TlsProxy;
let agent: AddedAgent;

beforeAll(async () => {
  stack = await startStack({
    engram: true,
    async env(urls) {
      proxy = await startTlsProxy(urls.hub);
      const tokenFile = join(scratchFolder(), 'metrics-token');
      writeFileSync(tokenFile, `${METRICS_TOKEN}\n`);
      return {
        hubu: { HUBU_LOG_LEVEL: 'debug' },
        gongbu: { GONGBU_LOG_LEVEL: 'debug' },
        engram: { ENGRAM_LOG_LEVEL: 'debug' },
        hub: {
          UNIFIED_MCP_LOG_LEVEL: 'debug',
          UNIFIED_MCP_PUBLIC_URL: proxy.url,
          UNIFIED_MCP_TRUSTED_PROXIES: '127.0.0.1',
          UNIFIED_MCP_METRICS_TOKEN_FILE: tokenFile,
        },
      };
    },
  });
  agent = await stack.addAgent('painter');
}, 120_000);

afterAll(async () => {
  proxy?.close();
  await stack?.stop();
});

function overTls(url: string | URL, init: RequestInit = {}, localAddress = '127.0.0.1') {
  const dispatcher = new Agent({
    localAddress,
    connect: { ca: readFileSync(proxy.certificateFile) },
  });
  return fetch(new URL(url, proxy.url), { ...init, dispatcher } as RequestInit);
}

function post(path: string, body: object, headers = {}, from?: string) {
  const init = { method: 'POST', body: JSON.stringify(body) };
  return overTls(
    path,
    { ...init, headers: { 'content-type': 'application/json', ...headers } },
    from,
  );
}

const newLink = async () => (await stack.cliJson<{ url: string }>(['open', '--print'])).url;

describe('behind a TLS proxy', () => {
  test('links and OAuth metadata name the public address, and the cookie is secure', async () => {
    const link = new URL(await newLink());
    expect([link.origin, new URL(agent.mcp_url).origin]).toEqual([proxy.url, proxy.url]);
    const session = await post(
      '/api/session',
      { link_secret: link.hash.slice(1) },
      { origin: proxy.url },
    );
    expect(session.headers.get('set-cookie')).toMatch(/HttpOnly; Secure/);

    const challenge = (await post('/hub/hubu-user/mcp', {})).headers.get('www-authenticate');
    const resource = await overTls(/resource_metadata="(.*)"/.exec(challenge)[1]);
    expect(await resource.json()).toMatchObject({ authorization_servers: [`${proxy.url}/`] });
    const server = await overTls('/.well-known/oauth-authorization-server');
    expect(await server.json()).toMatchObject({ token_endpoint: `${proxy.url}/token` });
  });

  test("one client's failed sign-ins stop that client alone, whatever it claims to be", async () => {
    const attempt = async (from: string, claimed: string) =>
      (await post('/api/session', { link_secret: 'wrong' }, { 'x-forwarded-for': claimed }, from))
        .status;
    for (let made = 0; made < 10; made++)
      expect(await attempt('127.0.0.2', `10.0.0.${made}`)).toBe(401);
    expect(await attempt('127.0.0.2', '10.0.0.99')).toBe(429);
    expect(await attempt('127.0.0.3', '127.0.0.2')).toBe(401);
  });

  test('metrics need the token', async () => {
    const statusWith = async (token: string) =>
      (await overTls('/metrics', { headers: { authorization: `Bearer ${token}` } })).status;
    expect((await overTls('/metrics')).status).toBe(401);
    expect([await statusWith('wrong'), await statusWith(METRICS_TOKEN)]).toEqual([401, 200]);
  });
});

describe('watching a purchase', () => {
  const routesLogged = (
    service: keyof Stack & ('hub' | 'hubu' | 'gongbu' | 'engram'),
    id: string,
  ) =>
    stack[service].output
      .split('\n')
      .filter((line) => line.includes(`"requestId":"${id}"`))
      .map((line) => JSON.parse(line).route);

  beforeAll(async () => {
    const client = new Client({ name: 'tests', version: '1' });
    const headers = { authorization: `Bearer ${agent.mcp_token}`, 'x-request-id': 'trace-1' };
    const options = { requestInit: { headers }, fetch: overTls };
    await client.connect(new StreamableHTTPClientTransport(new URL(agent.mcp_url), options));
    expect((await buyImage(client, 'a harbour')).structuredContent).toMatchObject({
      outcome: 'succeeded',
    });
    await client.callTool({ name: 'engram_search', arguments: { query: 'harbour' } });
    await client.close();
  });

  test("one id is in every service's log, from the hold to the settlement", () =>
    eventually(() => {
      expect(routesLogged('hub', 'trace-1')).toContain('/agent/mcp');
      expect(routesLogged('engram', 'trace-1')).toContain('/mcp');
      expect(routesLogged('gongbu', 'trace-1')).toContain('/v2/executions');
      expect(routesLogged('hubu', 'trace-1')).toEqual(
        expect.arrayContaining([
          '/spend/authorize',
          '/spend/executor/claim',
          '/spend/executor/batch',
        ]),
      );
    }));

  test.each(SERVICES)('$app answers with an id, and has metrics', async ({ name }) => {
    const idFor = async (given: string) =>
      (
        await fetch(`${stack[name].url}/readyz`, { headers: { 'x-request-id': given } })
      ).headers.get('x-request-id');
    expect(await idFor('mine')).toBe('mine');
    expect(await idFor('not "one" word')).toMatch(/^[\da-f-]{36}$/);

    const text = await (await fetch(`${stack[name].url}/metrics`)).text();
    const expected = {
      hubu: [
        'hubu_decisions_total{outcome="automatic_allow"} 1',
        'hubu_decisions_total{outcome="execution_settled"} 1',
        'hubu_holds_open 0',
      ],
      gongbu: ['hubu_executor_outcomes_total{status="succeeded"} 1', 'hubu_executor_running 0'],
      hub: ['hubu_operations_running 0'],
      engram: ['hubu_passages_waiting 0'],
    };
    expect(text.split('\n')).toEqual(expect.arrayContaining(expected[name]));
    expect(text).toMatch(/^hubu_write_queue_depth \d+$/m);
    expect(text).toMatch(/^hubu_http_request_duration_seconds_count.*route="\/readyz".* [1-9]/m);
  });
});

describe('hubu login', () => {
  function newLaptop() {
    const home = scratchFolder();
    const env = { NODE_EXTRA_CA_CERTS: proxy.certificateFile, GONGBU_URL: stack.gongbu.url };
    return {
      credential: () => JSON.parse(readFileSync(join(home, 'profile.json'), 'utf8')).hub_credential,
      run: (line: string, input?: string) => runCli(home, line.split(' '), { env, input }),
      json: (line: string, input?: string) => runCliJson(home, line.split(' '), { env, input }),
    };
  }

  test('an owner works through the hub alone, until they log out', async () => {
    const laptop = newLaptop();
    expect(await laptop.json(`login ${await newLink()}`)).toMatchObject({ role: 'owner' });
    expect(await laptop.json('agent add scout --budget 3.00')).toMatchObject({
      mcp_url: agent.mcp_url,
    });
    expect(await laptop.json('doctor')).toMatchObject({ healthy: true });
    expect(await laptop.json('connect claude-code --agent scout --models --dry-run')).toMatchObject(
      { dry_run: true },
    );
    expect((await laptop.run(`up --port ${new URL(stack.hubu.url).port}`)).stderr).toContain(
      'a home of its own',
    );
    for (const line of ['provider list', 'register human --username other --display-name Other']) {
      expect(await laptop.run(line)).toMatchObject({
        code: 4,
        stderr: expect.stringContaining("installation's operator"),
      });
    }

    const headers = { authorization: `Bearer ${laptop.credential()}` };
    expect((await overTls('/api/me', { headers })).status).toBe(200);
    expect(await laptop.json('logout')).toEqual({ ended: true });
    expect(laptop.credential()).toBeUndefined();
    expect((await overTls('/api/me', { headers })).status).toBe(401);
  });

  test("a member joins by invitation, comes back by password, and has only their role's rights", async () => {
    const { link } = await stack.cliJson([
      'member',
      'invite',
      'reader@example.com',
      '--role',
      'reader',
    ]);
    const first = newLaptop();
    await first.json(`login ${proxy.url}`, `${link}\r\n`);
    await post(
      '/api/me/password',
      { password: PASSWORD },
      { authorization: `Bearer ${first.credential()}` },
    );

    const laptop = newLaptop();
    const login = `login ${proxy.url} --email reader@example.com`;
    expect(await laptop.json(login, `${PASSWORD}\n`)).toMatchObject({ role: 'reader' });
    expect((await laptop.run('agent list')).stdout).toContain('painter');
    expect(await laptop.run('agent add mine --budget 1.00')).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('needs the role admin'),
    });
  });

  test("plain http to another machine, and an operator's home, are refused", async () => {
    expect(await newLaptop().run('login http://hubu.invalid')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--allow-http'),
    });
    expect((await stack.cli(['login', proxy.url])).stderr).toContain('--home');
  });
});
