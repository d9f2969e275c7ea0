import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { PORT_COUNT, SERVICES } from '@hubu/stack';
import { eventually, freePort, runCli, runCliJson, scratchFolder, startCli } from '@hubu/testing';

const LEASES = `default_lease_profile: overnight
lease_profiles:
  overnight: { claim_ttl_seconds: 36000 }
`;

const home = scratchFolder();
let port: number;

const isListening = (offset: number) =>
  fetch(`http://127.0.0.1:${port + offset}/readyz`).then(
    () => true,
    () => false,
  );
const listening = () => Promise.all(SERVICES.map(({ portOffset }) => isListening(portOffset)));
const noneListens = async () => expect(await listening()).not.toContain(true);

function lastPid(app: string): number {
  const lines = readFileSync(join(home, 'logs', `${app}.log`), 'utf8').split('\n');
  return JSON.parse(lines.findLast((line) => line.includes('"listening"'))).pid;
}

beforeAll(async () => {
  port = await freePort(PORT_COUNT);
});

afterAll(() => runCli(home, ['down']));

test.each([
  [['--port', 'eighty'], '--port "eighty" is not a number'],
  [['--port', '65535'], '--port "65535" is not a number'],
  [['--without', 'hubu'], 'Name one of: gongbu'],
])('%j is refused, and nothing is created', async (args, message) => {
  const { code, stderr } = await runCli(home, ['up', ...args]);
  expect([code, readdirSync(home)]).toEqual([2, []]);
  expect(stderr).toContain(message);
});

test('a taken port is named before anything starts, in the background too', async () => {
  const squatter = createServer().listen(port + 1, '127.0.0.1');
  await once(squatter, 'listening');
  const { code, stderr } = await runCli(home, ['up', '--port', `${port}`, '--detach']);
  squatter.close();

  expect(code).toBe(1);
  expect(stderr).toContain(`Port ${port + 1}, which gongbu-api needs, is already in use`);
  expect(existsSync(join(home, 'profile.json'))).toBe(false);
});

test('a bad setting stops the first run with its reason', async () => {
  const env = { HUBU_LEASE_CONFIG: 'absent.yaml' };
  const { code, stderr } = await runCli(home, ['up', '--port', `${port}`], { env });
  expect(code).toBe(1);
  expect(stderr).toContain(join(home, 'absent.yaml'));
  await noneListens();
});

test('the next run finishes the set-up, restarts what dies, and stops on Ctrl-C', async () => {
  const env = { HUBU_AUTH_TOKEN: 'left-in-the-shell', HUBU_URL: 'http://127.0.0.1:1' };
  const up = startCli(home, ['up', '--port', `${port}`, '--json'], { env });
  await eventually(() => expect(up.printed.stdout || up.printed.stderr).toContain('\n'), 50_000);
  expect(up.printed.stderr).toBe('');
  expect(JSON.parse(up.printed.stdout)).toEqual({
    hubu: `http://127.0.0.1:${port}`,
    gongbu: `http://127.0.0.1:${port + 1}`,
    mcp: `http://127.0.0.1:${port + 2}/agent/mcp`,
  });
  const openToOthers = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter(
    (name) => statSync(join(home, name)).mode & 0o077,
  );
  expect(openToOthers).toEqual([]);

  const second = await runCli(home, ['up', '--port', `${await freePort(PORT_COUNT)}`]);
  expect(second.stderr).toContain(`already running from ${home} (process ${up.child.pid})`);

  const killed = lastPid('hubu-api');
  process.kill(killed, 'SIGKILL');
  await eventually(() => expect(lastPid('hubu-api')).not.toBe(killed));
  await runCliJson(home, ['agent', 'add', 'survivor', '--budget', '1']);

  up.child.kill('SIGINT');
  const { code, stdout, stderr } = await up.ended;
  expect([code, stdout.trim().split('\n').length]).toEqual([0, 1]);
  expect(stderr).toContain('hubu-api stopped: it got SIGKILL');
  await noneListens();
});

test('a killed supervisor leaves no service, and its stale pid is never signalled', async () => {
  const args = ['up', '--port', `${port}`, '--detach', '--without', 'gongbu', 'engram'];
  expect(await runCliJson(home, args)).toMatchObject({ gongbu: null });
  expect(await listening()).toEqual(SERVICES.map(({ optional }) => !optional));

  process.kill(Number(readFileSync(join(home, 'up.pid'), 'utf8')), 'SIGKILL');
  await runCliJson(home, ['down']);
  await noneListens();
  writeFileSync(join(home, 'up.pid'), `${process.pid}`);
  expect(await runCliJson(home, ['down'])).toEqual({ stopped: false });
});

test('--detach keeps the data, says what to do next, and runs until hubu down', async () => {
  const { stdout } = await runCli(home, ['up', '--port', `${port}`, '--detach']);
  expect(stdout).toContain(`hubu agent add my-agent --budget 20.00 --home ${home}`);
  const [, hub, link_secret] = /(http:\S+)\/sign-in#(\S+)/.exec(stdout) ?? [];
  const session = await fetch(`${hub}/api/session`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ link_secret }),
  });
  expect(session.status).toBe(200);
  expect((await runCli(home, ['agent', 'list'])).stdout).toContain('survivor');

  expect(await runCliJson(home, ['down'])).toEqual({ stopped: true });
  await noneListens();
});

test('the home keeps its port and settings, and a misspelt one is named and not kept', async () => {
  writeFileSync(join(home, 'leases.yaml'), LEASES);
  const env = { HUBU_LEASE_CONFIG: 'leases.yaml', UNIFIED_MCP_ALOW_HOSTS: '127.0.0.1' };
  const args = ['up', '--detach', '--without', 'gongbu', 'engram'];
  expect((await runCli(home, args, { env })).stderr).toContain('UNIFIED_MCP_ALOW_HOSTS is no');
  await runCliJson(home, ['down']);

  expect((await runCli(home, args)).stderr).toBe('');
  const discovery = await fetch(`http://127.0.0.1:${port}/.well-known/hubu-spend-executor.json`);
  expect(await discovery.text()).toContain('overnight');
  await runCliJson(home, ['down']);
});

test('a system that cannot run a stack is told so', async () => {
  const preload = join(home, 'windows.cjs');
  writeFileSync(preload, "Object.defineProperty(process, 'platform', { value: 'win32' });");
  const env = { NODE_OPTIONS: `--require ${preload}` };
  expect(await runCli(home, ['up'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Linux, macOS or WSL, and this is win32'),
  });
});
