import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { createExecutorClient } from '@hubu/client';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import { scratchFolder, startHubu, type TestHubu, type TestOwner } from '@hubu/testing';
import scope from '../scope.json';
import { paidSearch, type Setup } from './paid-search';

let hubu: TestHubu;
let owner: TestOwner;
let setup: Setup;
let token: string;
let searches: number;

/** A stand-in for the provider. The query says how it behaves. */
const provider = createServer(async (request, response) => {
  const { query } = (await json(request)) as { query: string };
  searches++;
  if (query === 'hang up') return void response.destroy();
  if (query === 'refuse') return void response.writeHead(429).end();
  const cost_micros = query === 'overcharge' ? 7_000 : 3_100;
  response.end(JSON.stringify({ request_id: 'r-1', cost_micros, results: ['found'] }));
});

beforeAll(async () => {
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  hubu = await startHubu('sqlite');
});
beforeEach(async () => {
  searches = 0;
  owner = await hubu.newOwner();
  await owner.call('applyPolicy', { policy_yaml: STARTER_POLICY_YAML });
  await owner.call('registerScope', scope);
  const executor_id = scope.executor.id;
  ({ token } = await owner.call('createCredential', { kind: 'executor', executor_id }));
  setup = {
    hubu: createExecutorClient({ baseUrl: hubu.service.url, token }),
    providerUrl: `http://127.0.0.1:${(provider.address() as AddressInfo).port}`,
    attemptsFolder: scratchFolder(),
  };
});
afterAll(async () => {
  provider.close();
  await hubu.service.stop();
});

async function authorize(amount = '0.005') {
  const execution_scope = {
    provider: 'provider:acme',
    executor: 'executor:acme:search',
    capability: 'capability:search',
    billing_merchant: 'merchant:acme',
  };
  const agent = await owner.newAgent();
  return (await agent.authorize({ amount, execution_scope })).auth_token_id ?? '';
}

async function books() {
  const [budget] = (await owner.call('listBudgets')).budgets;
  const { claims } = await owner.call('listUnreconciledClaims');
  return {
    searches,
    spent: budget?.consumed_amount.display,
    held: budget?.frozen_amount.display,
    toReconcile: claims.length,
  };
}

it('searches once for one token, however many try, and charges the real cost', async () => {
  const tokenId = await authorize();
  const runs = await Promise.allSettled([1, 2, 3].map(() => paidSearch(setup, tokenId, 'otters')));
  expect(runs.filter((run) => run.status === 'fulfilled')).toMatchObject([{ value: ['found'] }]);
  expect(await books()).toEqual({ searches: 1, spent: '0.0031', held: '0.00', toReconcile: 0 });
});

it('runs as a program', async () => {
  const env = {
    EXECUTOR_TOKEN: token,
    HUBU_URL: hubu.service.url,
    PROVIDER_URL: setup.providerUrl,
    ATTEMPTS_FOLDER: setup.attemptsFolder,
  };
  const program = ['--import', 'tsx', join(__dirname, 'main.ts'), await authorize(), 'otters'];
  expect((await promisify(execFile)(process.execPath, program, { env })).stdout).toBe('found\n');
  expect(await books()).toEqual({ searches: 1, spent: '0.0031', held: '0.00', toReconcile: 0 });
});

it('starts no work that the hold might not cover', async () => {
  await expect(paidSearch(setup, await authorize('0.004'), 'otters')).rejects.toThrow('at least');
  expect(await books()).toEqual({ searches: 0, spent: '0.00', held: '0.004', toReconcile: 0 });
});

it('frees the hold when the provider did not bill', async () => {
  await expect(paidSearch(setup, await authorize(), 'refuse')).rejects.toThrow('nothing was');
  expect(await books()).toEqual({ searches: 1, spent: '0.00', held: '0.00', toReconcile: 0 });
});

it('keeps the hold, and does not resend, when it cannot tell', async () => {
  await expect(paidSearch(setup, await authorize(), 'hang up')).rejects.toThrow('unknown');
  expect(await books()).toEqual({ searches: 1, spent: '0.00', held: '0.005', toReconcile: 1 });
});

it('reports a cost above the hold, which freezes the excess', async () => {
  expect(await paidSearch(setup, await authorize(), 'overcharge')).toEqual(['found']);
  expect(await books()).toEqual({ searches: 1, spent: '0.00', held: '0.007', toReconcile: 1 });
});
