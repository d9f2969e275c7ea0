import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  connectMcp,
  eventually,
  runCli,
  scratchFolder,
  startStack,
  type Stack,
} from '@hubu/testing';
import { buyImage } from './purchase';

let stack: Stack;

const agentNames = async () =>
  (await stack.cliJson(['agent', 'list'])).agents.map(({ display_name }) => display_name);

async function problems(env = {}) {
  const { code, stdout } = await stack.cli(['doctor', '--json'], { env });
  const found = JSON.parse(stdout).findings.filter(({ status }) => status === 'problem');
  expect(code).toBe(found.length > 0 ? 1 : 0);
  return found;
}

beforeAll(async () => {
  stack = await startStack();
});

afterAll(() => stack?.stop());

test("a second init changes nothing, the owner's own policy least of all", async () => {
  const path = join(stack.home, 'mine.yaml');
  writeFileSync(path, 'id: starter\nversion: mine\ndefault_effect: allow\nrules: []\n');
  await stack.cliJson(['policy', 'apply', '--path', path]);

  expect(await stack.cliJson(['init'])).toMatchObject({ changes: [] });
  expect(await stack.cliJson(['policy', 'show'])).toMatchObject({ policy: { version: 'mine' } });
});

test.each([
  ['bot', '0', '--budget "0"'],
  ['bot', '1,500', 'ambiguous'],
  ['bot', '9'.repeat(20), '--budget'],
  [' ', '5', "The agent's name"],
])('agent add "%s" --budget %s is refused', async (name, budget, message) => {
  const { code, stderr } = await stack.cli(['agent', 'add', name, '--budget', budget]);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});

test('init by variables alone keeps the sign-in with the address that it is for', async () => {
  const home = scratchFolder();
  const { hubu_url, hubu_auth_token, hub_url, hub_operator_token } = stack.profile;
  const env = {
    HUBU_URL: hubu_url,
    HUBU_AUTH_TOKEN: hubu_auth_token,
    UNIFIED_MCP_URL: hub_url,
    UNIFIED_MCP_OPERATOR_TOKEN: hub_operator_token,
  };
  expect((await runCli(home, ['init'], { env })).code).toBe(0);
  expect(JSON.parse(readFileSync(join(home, 'profile.json'), 'utf8'))).toEqual({
    hub_url,
    hub_credential: expect.any(String),
  });
});

test('agent add gives new secrets when run again, and never more money', async () => {
  const first = await stack.addAgent('Painter', '20.00');
  const again = await stack.addAgent(' painter', '$20');
  expect(Object.keys(first).sort().join()).toBe(
    'account_id,agent_id,api_key,budget_id,mcp_token,mcp_url',
  );
  expect(again).toMatchObject({ agent_id: first.agent_id, budget_id: first.budget_id });
  expect(again.mcp_token).not.toBe(first.mcp_token);

  await expect(stack.addAgent('painter', '30')).rejects.toThrow('already has a budget of 20.00');
  expect(await agentNames()).toEqual(['Painter']);
});

test('the script in the getting-started guide buys its image', async () => {
  const folder = scratchFolder();
  const guide = readFileSync('docs/getting-started.md', 'utf8');
  writeFileSync(join(folder, 'buy.mjs'), /```js\n([^]*?)```/.exec(guide)[1]);
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  const { mcp_url, mcp_token } = await stack.addAgent('painter');
  const env = { HUBU_MCP_URL: mcp_url, HUBU_MCP_TOKEN: mcp_token };

  const printed = execFileSync(process.execPath, ['buy.mjs'], { cwd: folder, env });
  expect(printed.toString()).toBe('succeeded\n');
  expect(readFileSync(join(folder, 'lighthouse.png')).toString('latin1', 1, 4)).toBe('PNG');
});

test('doctor names revoked credentials between services, and init replaces them', async () => {
  expect(await problems()).toEqual([]);
  const { credentials } = await stack.cliJson(['credential', 'list']);
  for (const { credential_id, kind } of credentials) {
    if (kind === 'executor' || kind === 'owner') {
      await stack.cliJson(['credential', 'revoke', credential_id]);
    }
  }
  expect(await problems()).toMatchObject([
    { check: 'gongbu set-up', fix: 'Run "hubu init".' },
    { check: 'hub sign-in', fix: 'Run "hubu init".' },
  ]);

  expect((await stack.cliJson(['init'])).changes).toHaveLength(3);
  await eventually(async () => expect(await problems()).toEqual([]));
  const client = await connectMcp(await stack.addAgent('painter'));
  const { structuredContent } = await buyImage(client, 'a repair').finally(() => client.close());
  expect(structuredContent).toMatchObject({ outcome: 'succeeded' });
});

test('doctor warns of a freeze', async () => {
  await stack.cliJson(['freeze']);
  expect((await stack.cli(['doctor'])).stdout).toMatch(/warning +freezes +All spending is frozen/);
  await stack.cliJson(['unfreeze']);
});

test('doctor names a stale secret in the shell', async () => {
  expect(await problems({ HUBU_AUTH_TOKEN: 'stale' })).toMatchObject([
    { check: 'hubu credential', fix: expect.stringContaining('HUBU_AUTH_TOKEN') },
  ]);
});

test('with the hub down, doctor says so and agent add changes nothing', async () => {
  await stack.hub.stop();
  expect(await problems()).toMatchObject([
    { check: 'hub', fix: 'Start the stack with "hubu up".' },
  ]);
  expect((await stack.cli(['agent', 'add', 'late', '--budget', '5'])).code).toBe(3);
  expect(await agentNames()).not.toContain('late');
});

test('doctor in a home without a stack says how to start one', async () => {
  const { code, stdout } = await runCli(scratchFolder(), ['doctor']);
  expect([code, stdout]).toEqual([1, expect.stringContaining('"hubu up"')]);
});

test('the demo makes four purchases, is charged for two, and leaves nothing behind', async () => {
  const folder = scratchFolder();
  const env = { TMPDIR: folder, HUBU_DATABASE_URL: join(folder, 'real.sqlite3') };
  const { code, stdout } = await runCli(folder, ['demo'], { env });

  expect(code).toBe(0);
  expect(stdout).toMatch(/1\. allowed[^]*2\. denied[^]*3\. approved[^]*4\. replayed/);
  expect(stdout.match(/debit/g)).toHaveLength(2);
  expect(readdirSync(folder)).toEqual([]);
});
