import { STARTER_POLICY_YAML } from '@hubu/policy';
import {
  claimRequest,
  engines,
  receiptFor,
  startHubu,
  type TestHubu,
  type TestOwner,
} from '@hubu/testing';

describe.each(engines)('budgets on %s', (engine) => {
  let hubu: TestHubu;
  let owner: TestOwner;
  beforeAll(async () => {
    hubu = await startHubu(engine);
    owner = await hubu.newOwner();
    await owner.call('applyPolicy', { policy_yaml: STARTER_POLICY_YAML });
  });
  afterAll(() => hubu.service.stop());

  it('have windows that may touch but not overlap, and list by status', async () => {
    const { agent_id } = await owner.call('registerAgent', { name: 'windows', version: '1' });
    const create = (from: number, to?: number, currency = 'usd') =>
      owner.outcome('createBudget', {
        agent_id,
        amount: '1',
        currency,
        starting_at: `${from}-01-01T02:00:00+02:00`,
        ending_before: to && `${to}-01-01T00:00:00Z`,
      });
    expect(await create(2001, 2002)).toBe('200');
    expect(await create(2002, 2900)).toBe('200');
    expect(await create(2900)).toBe('200');
    expect(await create(2899, 2900)).toBe('409 budget_overlap');
    expect(await create(2899, 2900, 'USDC')).toBe('200');
    const past = { agent_id, amount: '1', ending_before: '2000-01-01T00:00:00Z' };
    expect(await owner.outcome('createBudget', past)).toBe('400 invalid_request');

    const statuses = async (all: boolean) =>
      (await owner.pages('listBudgets', { agent_id, all, limit: 2 })).flatMap(({ budgets }) =>
        budgets.map(({ status }) => status),
      );
    expect(await statuses(false)).toEqual(['scheduled', 'scheduled', 'active']);
    expect(await statuses(true)).toEqual(['scheduled', 'scheduled', 'active', 'expired']);
  });

  it('change by pinned versions, which replay and never fall below what is committed', async () => {
    const agent = await owner.newAgent('3.00');
    const { budget_id } = agent;
    await agent.authorize({ amount: '2' });
    const update = (amount_limit: string, expected_revision: number) =>
      owner.send('updateBudget', { budget_id, amount_limit, expected_revision, reason: 'plan' });

    expect(await update('1.999999', 1)).toMatchObject({
      status: 422,
      body: { details: { committed_amount: { display: '2.00' } } },
    });
    const lowered = await update('2', 1);
    expect(lowered.body).toMatchObject({ current_budget: { status: 'exhausted' } });
    const racers = await Promise.all(['8', '9'].map((amount) => update(amount, 2)));
    expect(racers.map(({ status }) => status).sort()).toEqual([200, 409]);

    expect((await update('2', 1)).body).toMatchObject({
      idempotent_replay: true,
      applied_version: lowered.body['applied_version'],
      current_budget: { current_revision: 3, frozen_amount: { display: '2.00' } },
    });
    expect((await update('5', 1)).body).toMatchObject({
      error_code: 'budget_revision_conflict',
      details: { expected_revision: 1, current_revision: 3 },
    });
    const pages = await agent.pages('getBudgetHistory', { budget_id, limit: 2 });
    const versions = pages.flatMap((page) => page.versions);
    expect(versions.map((each) => each.predecessor_version_id)).toEqual([
      null,
      ...versions.slice(0, 2).map((each) => each.version_id),
    ]);
  });

  it('take no new hold once revoked, while a hold already made still settles', async () => {
    const agent = await owner.newAgent('3.00');
    const { budget_id, agent_id } = agent;
    const held = await agent.authorize();
    await owner.call('revokeBudget', { budget_id });

    expect(await owner.outcome('revokeBudget', { budget_id })).toBe('409 budget_revoked');
    const raise = { budget_id, amount_limit: '9', expected_revision: 1 };
    expect(await owner.outcome('updateBudget', raise)).toBe('409 budget_revoked');
    expect((await agent.authorize()).decision).toBe('deny');

    await owner.call('createBudget', { agent_id, amount: '7' });
    const { claim_id } = await hubu.installation.call('claim', claimRequest(held));
    await hubu.installation.call('settle', { claim_id, receipt: receiptFor('1') });
    const { budgets } = await agent.call('listBudgets', { all: true });
    expect(budgets.map((each) => [each.status, each.remaining_amount.display])).toEqual([
      ['active', '7.00'],
      ['revoked', '2.00'],
    ]);
  });
});
