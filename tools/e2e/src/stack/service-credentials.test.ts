import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { createClient, unwrap } from '@hubu/client';
import { gongbuRoutes } from '@hubu/contracts/gongbu';
import { hubRoutes } from '@hubu/contracts/hub';
import { formatUnits } from '@hubu/money';
import {
  connectMcp,
  eventually,
  runSql,
  startFaultProxy,
  startImageStandIn,
  startStack,
  startStubUpstream,
  stubTool,
  TestCaller,
  type FaultProxy,
  type ImageStandIn,
  type Stack,
  type StubUpstream,
} from '@hubu/testing';
import { buyImage } from './purchase';

let stack: Stack;
let hubu: TestCaller;
let toHubu: FaultProxy;
let gemini: ImageStandIn;
let upstream: StubUpstream;
let answering: Promise<void>;

const bearing = (token: string) => ({ authorization: `Bearer ${token}` });
const gongbu = () =>
  createClient(gongbuRoutes, {
    baseUrl: stack.gongbu.url,
    headers: bearing(stack.profile.gongbu_operator_token),
  });

beforeAll(async () => {
  gemini = await startImageStandIn('gemini');
  gemini.behave({ stall: () => answering });
  upstream = await startStubUpstream({
    tools: [stubTool('query')],
    onCall({ id }, response) {
      const reply = JSON.stringify({ jsonrpc: '2.0', id, result: { content: [] } });
      void answering.then(() =>
        response.writeHead(200, { 'content-type': 'application/json' }).end(reply),
      );
    },
  });
  stack = await startStack({
    async env(urls) {
      toHubu = await startFaultProxy(urls.hubu);
      return {
        gongbu: { GONGBU_HUBU_ENDPOINT: toHubu.url },
        hub: { UNIFIED_MCP_ALLOW_HOSTS: '127.0.0.1', UNIFIED_MCP_OPERATION_TICK_MS: '100' },
      };
    },
  });
  const { hubu_auth_token, hubu_reconciliation_token, hub_credential } = stack.profile;
  hubu = new TestCaller(stack.hubu.url, hubu_auth_token, {
    reconciliation: hubu_reconciliation_token,
  });
  const hub = createClient(hubRoutes, { baseUrl: stack.hub.url, headers: bearing(hub_credential) });
  const settings = { namespace: 'search', url: upstream.url, auth_type: 'none' };
  await unwrap(hub.callTool({ tool: 'synapse__add_connection', arguments: settings }));
  await unwrap(hub.setToolPrice({ tool: 'search__query', amount: '0.01' }));
  await unwrap(
    gongbu().addProvider({ name: 'gemini', api_key: gemini.key, base_url: gemini.baseUrl }),
  );
});

afterAll(() => Promise.all([stack.stop(), toHubu.close(), gemini.close(), upstream.close()]));

/** An image and a priced call, both billed and not yet answered. */
async function beginWork(name: string) {
  let answer = () => {};
  answering = new Promise((resolve) => (answer = resolve));
  const agent = await stack.addAgent(name);
  const client = await connectMcp(agent);
  const calls = upstream.calls().length;
  const image = buyImage(client, name, 'gemini');
  const search = client.callTool({ name: 'search__query', arguments: {} });
  await eventually(() =>
    expect([gemini.bill(name).length, upstream.calls().length]).toEqual([1, calls + 1]),
  );
  return {
    answer,
    billed: formatUnits(gemini.bill(name)[0] + 10_000n),
    async end() {
      answer();
      const replies = await Promise.all([image, search]).finally(() => client.close());
      return replies
        .map(({ isError }) => isError ?? false)
        .concat(replies[0].structuredContent.outcome);
    },
    async books() {
      const [budget] = (await hubu.call('listBudgets', { agent_id: agent.agent_id })).budgets;
      return [budget.consumed_amount.display, budget.frozen_amount.display];
    },
  };
}

async function problems() {
  const { findings } = JSON.parse((await stack.cli(['doctor', '--json'])).stdout);
  return findings.filter(({ status }) => status === 'problem');
}

const DELIVERED = [false, false, 'succeeded'];

test('work in flight is booked after every service credential is replaced', async () => {
  const work = await beginWork('painter');
  const { credentials } = await hubu.call('listCredentials', {});
  for (const { kind, credential_id } of credentials) {
    if (kind === 'executor') await hubu.call('revokeCredential', { credential_id });
  }
  work.answer();
  const message = expect.stringMatching(/is rejected, and 1 finished call is not booked/);
  await eventually(async () =>
    expect(await problems()).toMatchObject([
      { check: 'gongbu set-up', message },
      { check: 'tools', message },
    ]),
  );

  await unwrap(gongbu().issueRouterBearer());
  expect((await stack.cliJson(['init'])).changes).toHaveLength(3);
  expect(await work.end()).toEqual(DELIVERED);
  await eventually(async () => expect(await work.books()).toEqual([work.billed, '0.00']));
  expect(await problems()).toEqual([]);
}, 60_000);

test('doctor sees a receipt that cannot reach Hubu', async () => {
  const work = await beginWork('sketcher');
  void toHubu.inject(/"op":"settle"/, { at: 'request', times: Infinity });
  work.answer();
  await eventually(async () =>
    expect(await problems()).toMatchObject([{ check: 'gongbu receipts' }]),
  );
  toHubu.heal();
  expect(await work.end()).toEqual(DELIVERED);
}, 60_000);

test('doctor and the hub see that Gongbu has nowhere to keep images', async () => {
  const folder = join(stack.gongbu.folder, 'gongbu-artifacts');
  renameSync(folder, `${folder}-away`);
  await eventually(async () =>
    expect(await problems()).toMatchObject([
      { check: 'image storage', message: expect.stringContaining('ENOENT') },
      { check: 'tools', message: expect.stringContaining('gongbu is degraded') },
    ]),
  );
  renameSync(`${folder}-away`, folder);
  await eventually(async () => expect(await problems()).toEqual([]));
}, 60_000);

test('bills that come after a person released their claims are held and listed', async () => {
  const work = await beginWork('etcher');
  // Stands for a day passing.
  await runSql(
    join(stack.hubu.folder, 'hubu.sqlite3'),
    `UPDATE "Authorization" SET "dueAt" = "createdAt" WHERE "state" = 'claimed'`,
  );
  const listed = async () => (await hubu.call('listUnreconciledClaims', {})).claims;
  for (const { claim_id } of await listed()) {
    await hubu.call('release', { claim_id, provider_reference: 'none', evidence: 'no invoice' });
  }
  expect(await work.books()).toEqual(['0.00', '0.00']);

  await work.end();
  await eventually(async () => expect(await work.books()).toEqual(['0.00', work.billed]));
  const reason = 'billed_after_claim_ended';
  expect(await listed()).toMatchObject([{ report: { reason } }, { report: { reason } }]);
});
