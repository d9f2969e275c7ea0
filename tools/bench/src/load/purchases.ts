import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import {
  EXECUTOR_CONTRACT,
  SANDBOX_SCOPE,
  type Claim,
  type Decision,
  type HubuOutput,
} from '@hubu/contracts/hubu';
import type { Engine } from '@hubu/database';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import { createTestDatabase, startService, type ServiceProcess } from '@hubu/testing';
import type { Run } from '../figure';
import { connect, type Http } from './http';

export const INSTALLATION_TOKEN = 'benchmark';

const AMOUNT = { units: '5000', scale: 6, currency: 'usd' };
const COST_UNITS = 3100n;
const SELECTOR = {
  provider: SANDBOX_SCOPE.provider.id,
  executor: SANDBOX_SCOPE.executor.id,
  capability: SANDBOX_SCOPE.capability.id,
  billing_merchant: SANDBOX_SCOPE.billing_merchant.id,
};

export interface Buyer {
  agentId: string;
  accountId: string;
  budgetId: string;
  agentKey: string;
  executorKey: string;
  /** How many of its purchases were acknowledged. */
  settled: number;
}

/** A real `hubu-api` process with a policy, and agents that have budgets and keys. */
export interface Market {
  service: ServiceProcess;
  databaseUrl: string;
  http: Http;
  buyers: Buyer[];
  /** One whole purchase, by each buyer in turn. */
  purchase(): Promise<void>;
}

export async function openMarket(run: Run, engine: Engine, agents: number): Promise<Market> {
  const server = engine === 'postgresql' ? await run.postgresUrl() : undefined;
  const databaseUrl = await createTestDatabase(engine, server);
  const service = await startService('hubu-api', {
    HUBU_DATABASE_URL: databaseUrl,
    HUBU_AUTH_TOKEN: INSTALLATION_TOKEN,
    NODE_OPTIONS: process.env['BENCH_NODE_OPTIONS'],
  });
  run.atEnd(() => service.stop());
  const http = connect(service.url);
  run.atEnd(() => http.close());

  const administer = <Answer>(path: string, body: object): Promise<Answer> =>
    http.send(INSTALLATION_TOKEN, path, body);
  const issue = async (body: object): Promise<string> =>
    (await administer<HubuOutput<'createCredential'>>('/credentials', body)).token;

  await administer('/policies', { policy_yaml: STARTER_POLICY_YAML });
  const executorKey = await issue({ kind: 'executor' });
  const buyers: Buyer[] = [];
  while (buyers.length < agents) {
    const { agent_id, account_id } = await administer<HubuOutput<'registerAgent'>>(
      '/agents/register',
      { name: `buyer-${buyers.length}`, version: '1' },
    );
    const { budget } = await administer<HubuOutput<'createBudget'>>('/budgets', {
      agent_id,
      amount: '1000000',
    });
    const agentKey = await issue({ kind: 'agent', agent_id });
    const ids = { agentId: agent_id, accountId: account_id, budgetId: budget.budget_id };
    buyers.push({ ...ids, agentKey, executorKey, settled: 0 });
  }

  let turn = 0;
  const nextBuyer = (): Buyer => buyers[turn++ % agents] as Buyer;
  return { service, databaseUrl, http, buyers, purchase: () => purchase(http, nextBuyer()) };
}

/** A random key, as clients make them: it lands anywhere in its index, which is the hard case. */
export function authorize(http: Http, buyer: Buyer): Promise<Decision> {
  return http.send(buyer.agentKey, '/spend/authorize', {
    operation_key: randomUUID(),
    account_id: buyer.accountId,
    amount: '0.005',
    reason: 'Draw the cover of the weekly report',
    execution_scope: SELECTOR,
  });
}

export async function purchase(http: Http, buyer: Buyer): Promise<void> {
  const { auth_token_id } = await authorize(http, buyer);
  const { claim_id } = await http.send<Claim>(buyer.executorKey, '/spend/executor/claim', {
    contract_version: EXECUTOR_CONTRACT,
    spend_auth_token_id: auth_token_id,
    account_id: buyer.accountId,
    amount: AMOUNT,
    execution_scope: SANDBOX_SCOPE,
  });
  const requestId = randomUUID();
  await http.send(buyer.executorKey, '/spend/executor/settle', {
    claim_id,
    receipt: {
      actual_vendor_cost: { amount: 31, scale: 4, currency: 'usd' },
      provider_request_id: requestId,
      artifact_reference: `artifact:${requestId}`,
      price_model_snapshot: { currency: 'USD', unit: 'image', rate: '0.0031' },
    },
  });
  buyer.settled++;
}

/** Every balance and the ledger must come to exactly the purchases that were acknowledged. */
export async function checkBooks({ http, buyers }: Market): Promise<void> {
  for (const { agentId, budgetId, settled } of buyers) {
    const { coverage } = await http.send<HubuOutput<'listLedger'>>(
      INSTALLATION_TOKEN,
      `/ledger/transactions?agent_id=${agentId}&budget_id=${budgetId}&limit=1`,
    );
    const expected = `${BigInt(settled) * COST_UNITS}`;
    assert.equal(coverage?.consumed_amount.units, expected, 'the balance is wrong');
    assert.equal(coverage.recorded_budget_charges.units, expected, 'the ledger is wrong');
    assert.equal(coverage.pending_hold_count, 0, 'a hold was left open');
  }
}
