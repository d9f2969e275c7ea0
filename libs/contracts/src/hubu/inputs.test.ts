import { z } from 'zod';
import { Refusal, validate } from '..';
import {
  claimInput,
  claimsAmount,
  EXECUTOR_CONTRACT,
  hubuRoutes,
  renderHubuRefusal,
  requirementFor,
  showMoney,
  type HubuRouteName,
} from '.';

const parse = (name: HubuRouteName, sent: unknown) =>
  validate(hubuRoutes[name].input, sent, 'invalid');

const selector = { provider: 'p', executor: 'e', capability: 'c', billing_merchant: 'm' };
const spend = { operation_key: 'k', account_id: 'aga_1', amount: '1.00', reason: 'r' };
const token = { spend_auth_token_id: 't', account_id: 'aga_1' };
const exact = { units: '5000', scale: 6, currency: 'usd' };
const claim = { ...token, contract_version: EXECUTOR_CONTRACT, amount: exact };
const cost = { amount: 31, scale: 4, currency: 'usd' };
const receipt = {
  actual_vendor_cost: cost,
  provider_request_id: 'p',
  artifact_reference: 'a',
  price_model_snapshot: { currency: 'USD' },
};
const costing = (change: object) => ({
  claim_id: 'c',
  receipt: { ...receipt, actual_vendor_cost: { ...cost, ...change } },
});
const evidence = { claim_id: 'c', provider_reference: 'p', evidence: 'e' };
const budget = { agent_id: 'a', amount: '5' };
const update = { budget_id: 'b', amount_limit: '5', expected_revision: 1 };

test.each<[HubuRouteName, object, string]>([
  ['authorize', { ...spend, amount: 1 }, 'amount'],
  ['authorize', { ...spend, amount: '0.00' }, 'amount'],
  ['authorize', { ...spend, amount: undefined }, 'amount'],
  ['authorize', { ...spend, amount_cents: 100 }, 'amount_cents'],
  ['authorize', { ...spend, amount: null, amount_cents: 922_337_203_685_478 }, 'amount_cents'],
  ['authorize', { ...spend, operation_key: ' ' }, 'operation_key'],
  ['authorize', { ...spend, reason: 'é'.repeat(1001) }, 'reason'],
  ['authorize', { ...spend, currency: 'eur' }, 'currency'],
  ['authorize', { ...spend, owner: 'x' }, 'owner'],
  ['authorize', { ...spend, merchant: 'm', execution_scope: selector }, 'merchant'],
  [
    'authorize',
    { ...spend, execution_scope: { ...selector, model: 'm' } },
    'execution_scope.schema_version',
  ],
  [
    'authorize',
    { ...spend, execution_scope: { ...selector, schema_version: 2 } },
    'execution_scope.model',
  ],
  ['pay', { ...spend, amount: '0.005' }, 'amount'],
  ['pay', { ...spend, amount: 'five' }, 'amount'],
  ['pay', { ...spend, currency: 'usdc' }, 'currency'],
  ['settle', costing({ amount: '31' }), 'receipt.actual_vendor_cost.amount'],
  ['settle', costing({ amount: 0.5 }), 'receipt.actual_vendor_cost.amount'],
  ['settle', costing({ amount: -1 }), 'receipt.actual_vendor_cost.amount'],
  ['settle', costing({ amount: 2n ** 63n, scale: 18 }), 'receipt.actual_vendor_cost.amount'],
  ['settle', costing({ amount: 2n ** 62n, scale: 0 }), 'receipt.actual_vendor_cost.amount'],
  ['settle', costing({ scale: 19 }), 'receipt.actual_vendor_cost.scale'],
  ['release', { claim_id: 'c', evidence: 'e' }, 'provider_reference'],
  ['release', { ...evidence, evidence: '' }, 'evidence'],
  ['release', { ...evidence, spend_auth_token_id: 't' }, 'spend_auth_token_id'],
  ['settleLate', { ...costing({}), evidence: 'e' }, 'evidence'],
  ['createBudget', { ...budget, starting_at: '2030-01-01T00:00:00' }, 'starting_at'],
  ['createBudget', { ...budget, starting_at: '2030-02-30T00:00:00Z' }, 'starting_at'],
  [
    'createBudget',
    { ...budget, starting_at: '2030-01-01T01:00:00+01:00', ending_before: '2030-01-01T00:00:00Z' },
    'ending_before',
  ],
  ['listBudgets', { limit: '101' }, 'limit'],
  ['listBudgets', { limit: '1e1' }, 'limit'],
  ['listBudgets', { all: 'maybe' }, 'all'],
  ['listAgents', { operational_probe: 'false' }, 'operational_probe'],
  ['listLedger', { budget_id: 'b' }, 'agent_id'],
  ['getAuthorization', { operation_key: 'k' }, 'agent_id'],
  ['diffPolicy', { from_revision: 1, policy_id: 'p', agent_id: 'a' }, 'agent_id'],
  ['summarizeGovernance', { outcomes: 'authorized,nope' }, 'outcomes.1'],
  ['registerAgent', { name: 'a' }, 'version'],
  ['createCredential', { kind: 'agent' }, 'agent_id'],
  ['createCredential', { kind: 'owner', all_owners: true }, 'all_owners'],
  ['initOwner', { username: 'abc-' }, 'username'],
])('%s refuses case %#, naming only the bad field', (name, sent, field) => {
  expect(parse(name, sent)).toMatchObject({ code: 'invalid', details: { fields: [field] } });
});

test.each<[HubuRouteName, object, string, string]>([
  [
    'claim',
    { agent_id: null, contract_version: 'x' },
    'retired_identity',
    'retired v4.3 identity fields',
  ],
  ['resolveAuthorization', { operation_key: 'k' }, 'retired_identity', 'operation_key'],
  [
    'claim',
    { contract_version: 'x', amount: 1 },
    'unsupported_contract',
    'unsupported executor contract_version',
  ],
  ['claim', { ...claim, amount_cents: 1 }, 'invalid_amount', 'not amount_cents'],
  ['claim', { ...claim, amount: { units: '1' } }, 'invalid_amount', 'amount.scale is required'],
  [
    'claim',
    { ...claim, amount: { ...exact, scale: 2 } },
    'invalid_amount',
    'amount.scale must be 6',
  ],
  ['claim', { ...claim, amount: { ...exact, units: 5000 } }, 'invalid_amount', 'amount.units'],
  ['claim', { ...claim, amount: { ...exact, units: '0' } }, 'invalid_amount', 'amount.units'],
  ['validateAuthorization', { ...token, amount: exact }, 'invalid_amount', EXECUTOR_CONTRACT],
  ['validateAuthorization', token, 'invalid_amount', 'amount_cents'],
  [
    'settle',
    { spend_auth_token_id: 't', agent_id: 'a' },
    'finalize_by_claim_id',
    'replay the identical claim with the same spend_auth_token_id',
  ],
  ['release', { executor_execution_id: 'x' }, 'retired_identity', 'executor_execution_id'],
  [
    'updateBudget',
    { ...update, amount_limit: '0' },
    'budget_update_invalid_amount',
    'amount_limit',
  ],
  [
    'updateBudget',
    { ...update, expected_revision: 0 },
    'budget_update_invalid_revision',
    'expected_revision',
  ],
])('%s refuses case %# with its own code', (name, sent, code, words) => {
  expect(parse(name, sent)).toMatchObject({ code, message: expect.stringContaining(words) });
});

test.each<[HubuRouteName, object, object]>([
  [
    'authorize',
    { ...spend, operation_key: ' k ', currency: 'USD', merchant: null, task_id: null },
    { ...spend, currency: 'usd', task_id: null },
  ],
  ['authorize', { ...spend, reason: 'é'.repeat(1000) }, { ...spend, reason: 'é'.repeat(1000) }],
  ['claim', { ...claim, status: 'available', amount_cents: null, task_id: null }, claim],
  [
    'settle',
    costing({ amount: 2n ** 63n - 1n, scale: 18, currency: 'USD' }),
    costing({ amount: 2n ** 63n - 1n, scale: 18 }),
  ],
  ['listBudgets', { all: 'yes' }, { all: true, limit: 50 }],
  [
    'listGovernanceRecords',
    { outcomes: 'authorized,escalated', limit: '200' },
    { outcomes: ['authorized', 'escalated'], limit: 200 },
  ],
])('%s accepts case %#, and its result can be forwarded', (name, sent, parsed) => {
  expect(parse(name, sent)).toEqual(parsed);
  expect(parse(name, parsed)).toEqual(parsed);
});

test.each(Object.keys(hubuRoutes) as HubuRouteName[])('%s takes one plain object', (name) => {
  expect(z.toJSONSchema(hubuRoutes[name].input, { io: 'input' }).type).toBe('object');
  for (const sent of [null, [], 'text', 1]) expect(parse(name, sent)).toBeInstanceOf(Refusal);
});

test('a claim states its amount exactly, or in cents rounded up', () => {
  const matches = (sent: object) => claimsAmount(claimInput.parse(sent), 5000n, 'usd');
  expect(matches(claim)).toBe(true);
  expect(matches({ ...token, amount_cents: 1 })).toBe(true);
  expect(matches({ ...token, amount_cents: 2 })).toBe(false);
  expect(matches({ ...claim, currency: 'usdc' })).toBe(false);
  expect(matches({ ...claim, amount: { ...exact, units: '5001' } })).toBe(false);
});

test('whatever the schema accepts with evidence needs the reconciliation capability', () => {
  const { access } = hubuRoutes.release;
  expect(requirementFor(access, { claim_id: 'c', evidence: null }).kinds).toEqual(['executor']);
  expect(requirementFor(access, evidence)).toMatchObject({
    kinds: ['owner'],
    capability: 'reconciliation',
  });
  for (const key of access.instead[0].besideAnyOf) {
    const mixed = { ...evidence, [key]: null };
    expect(requirementFor(access, mixed).capability).toBeUndefined();
    expect(parse('release', mixed)).toBeInstanceOf(Refusal);
    expect(parse('settle', { ...mixed, receipt })).toBeInstanceOf(Refusal);
  }
});

test('cents round up for what was spent and down for what is left', () => {
  expect(
    showMoney({ consumed_amount: 6_000_101n, remaining_amount: 3_999_899n }, 'usd'),
  ).toMatchObject({ consumed_amount_cents: 601, remaining_amount_cents: 399 });
});

test('retry guidance is rendered beside the details', () => {
  const retry_guidance = { action: 'create_new_operation', operation_key: 'k', message: 'm' };
  expect(renderHubuRefusal(new Refusal('operation_conflict', 'no', { retry_guidance }))).toEqual({
    status: 409,
    body: { error: 'no', error_code: 'operation_conflict', retry_guidance },
  });
});
