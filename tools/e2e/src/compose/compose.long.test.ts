import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '@hubu/stack';
import {
  connectMcp,
  eventually,
  findPostgres,
  freePort,
  runCliJson,
  scratchFolder,
  startPostgres,
  type PostgresServer,
} from '@hubu/testing';
import pg from 'pg';
import { buyImage } from '../stack/purchase';
import { createContainers, readComposeFile, type Container, type Containers } from './containers';

jest.setTimeout(300_000);

const file = readComposeFile();
const apps = SERVICES.map(({ app }) => app);
const addresses = new Map<string, string>();
let postgres: PostgresServer;
let containers: Containers;
let firstOutput: string;
let running: Container[] = [];

const secret = (volume: string, name: string) =>
  readFileSync(join(containers.volume(volume), name), 'utf8').trim();

async function runToEnd(name: string, command?: string[]) {
  const { code, output } = await containers.run(file[name], command).ended;
  if (code !== 0) throw new Error(`${name} ended with ${code}:\n${output}`);
  return output;
}

function isHealthy(app: string) {
  const dockerfile = readFileSync('Dockerfile', 'utf8');
  const [, ...args] = JSON.parse(/^HEALTHCHECK .* CMD (.*)$/m.exec(dockerfile)[1]);
  const { PORT, HEALTH_PATH = /^ARG HEALTH_PATH=(.*)$/m.exec(dockerfile)[1] } =
    file[app].build.args;
  const env = { HEALTH_PATH, PORT: addresses.get(`127.0.0.1:${PORT}`).split(':')[1] };
  return spawnSync(process.execPath, args, { env }).status === 0;
}

async function startServices() {
  running = apps.map((app) => containers.run(file[app]));
  for (const [index, app] of apps.entries()) {
    const { process, ended } = running[index];
    await eventually(() => expect(process.exitCode !== null || isHealthy(app)).toBe(true), 60_000);
    if (process.exitCode !== null) throw new Error((await ended).output);
  }
  return runToEnd('cli');
}

function stopServices() {
  for (const { process } of running) process.kill();
  return Promise.all(running.map(async ({ ended }) => (await ended).code));
}

/** What PostgreSQL's image does at its first start. */
async function initializePostgres() {
  const input = secret('postgres-secrets', 'databases.sql');
  execFileSync(join(findPostgres(), 'psql'), ['-v', 'ON_ERROR_STOP=1', postgres.url], { input });
  const client = new pg.Client(postgres.url);
  await client.connect();
  const { rows } = await client.query('SHOW hba_file');
  writeFileSync(
    rows[0].hba_file,
    'host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n',
  );
  await client.query('SELECT pg_reload_conf()');
  await client.end();
}

beforeAll(async () => {
  postgres = await startPostgres();
  addresses.set('postgres:5432', new URL(postgres.url).host);
  const first = await freePort(apps.length);
  for (const [index, app] of apps.entries()) {
    for (const host of [app, '0.0.0.0', '127.0.0.1']) {
      addresses.set(`${host}:${file[app].ports[0].target}`, `127.0.0.1:${first + index}`);
    }
  }
  containers = createContainers([...apps, 'hubu-cli'], addresses);
  await runToEnd('secrets');
  await initializePostgres();
  firstOutput = await startServices();
});

afterAll(async () => {
  await stopServices();
  await postgres?.stop();
});

test('ports are published on loopback only, and PostgreSQL has none', () => {
  const hosts = Object.values(file).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
  expect(hosts).toEqual(apps.map(() => '127.0.0.1'));
});

test('the TLS profile gives every link the public name, and its proxy finds the services', () => {
  const tls = readComposeFile({ HUBU_DOMAIN: 'hubu.example.com', COMPOSE_PROFILES: 'tls' });
  expect({ ...tls['unified-mcp'].environment, ...tls['gongbu-api'].environment }).toMatchObject({
    UNIFIED_MCP_PUBLIC_URL: 'https://hubu.example.com',
    UNIFIED_MCP_TRUSTED_PROXIES: 'uniquelocal',
    GONGBU_CONSOLE_URL: 'https://hubu.example.com',
    GONGBU_PUBLIC_URL: 'https://hubu.example.com:8443',
  });
  expect(tls['tls'].ports.map(({ target }) => target)).toEqual([80, 443, 8443]);
  const caddyfile = readFileSync(tls['tls'].volumes[0].source, 'utf8');
  expect(caddyfile.match(/(?<=reverse_proxy ).*/g)).toEqual(
    ['unified-mcp', 'gongbu-api'].map((app) => `${app}:${tls[app].ports[0].target}`),
  );
});

test('the link that the first start prints signs a laptop in', async () => {
  const [link] = /^http.*\/sign-in#.*$/m.exec(firstOutput);
  const laptop = scratchFolder();
  expect(await runCliJson(laptop, ['login', link])).toMatchObject({ role: 'owner' });
  expect(await runCliJson(laptop, ['agent', 'list'])).toMatchObject({ agents: [] });
});

test('no two services share a volume, and the operator holds no database password or vault key', () => {
  const mounted = [...apps, 'cli', 'postgres'].flatMap((name) => file[name].volumes);
  expect(new Set(mounted.map(({ source }) => source)).size).toBe(mounted.length);

  const profile = secret('cli-home', 'profile.json');
  expect(profile).toContain(secret('gongbu-secrets', 'operator-token'));
  expect(profile).not.toContain(secret('gongbu-secrets', 'vault-key'));
  expect(profile).not.toContain(secret('postgres-secrets', 'gongbu-api-password'));
});

test("a role opens its own database with its password, and no other service's", async () => {
  const tables = async (change: object) => {
    const url = Object.assign(new URL(secret('gongbu-secrets', 'database-url')), change);
    const client = new pg.Client(url.href);
    await client.connect();
    const query = client.query("SELECT 1 FROM pg_tables WHERE schemaname = 'public'");
    return (await query.finally(() => client.end())).rowCount;
  };
  expect(await tables({})).toBeGreaterThan(1);
  await expect(tables({ pathname: 'hubu' })).rejects.toThrow('permission denied');
  await expect(tables({ password: 'wrong' })).rejects.toThrow('password authentication failed');
});

test('an image holds only the packages of its own app', () => {
  const packages = (app: string) => readdirSync(join(containers.image(app), 'node_modules'));
  expect(packages('gongbu-api')).toContain('sharp');
  expect(packages('unified-mcp')).toContain('@modelcontextprotocol');
  for (const name of ['sharp', '@modelcontextprotocol', 'commander', 'typescript', 'prisma']) {
    expect(packages('hubu-api')).not.toContain(name);
  }
});

test('an agent buys an image, and again after everything has been started anew', async () => {
  const add = ['agent', 'add', 'painter', '--budget', '1.00', '--json'];
  const agent = JSON.parse(await runToEnd('cli', add));
  const buy = async (prompt: string) => {
    const client = await connectMcp(agent);
    const { structuredContent } = await buyImage(client, prompt).finally(() => client.close());
    expect(structuredContent).toMatchObject({ outcome: 'succeeded' });
  };
  await buy('a harbour');

  expect(await stopServices()).toEqual(apps.map(() => 0));
  expect(apps.filter(isHealthy)).toEqual([]);
  await runToEnd('secrets');
  expect(await startServices()).not.toContain('/sign-in');
  await buy('a lighthouse');

  const ledger = JSON.parse(await runToEnd('cli', ['ledger', 'list', '--json']));
  expect(ledger.transactions).toHaveLength(2);
  await runToEnd('cli', ['doctor']);
});
