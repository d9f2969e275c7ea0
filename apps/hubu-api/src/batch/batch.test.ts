import { randomUUID } from 'node:crypto';
import { GONGBU_EXECUTOR_ID } from '@hubu/contracts/hubu';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import {
  engines,
  receiptFor,
  startHubu,
  type TestAgent,
  type TestCaller,
  type TestHubu,
  type TestOwner,
} from '@hubu/testing';

const TOKENS = {
  input_tokens: 12_307,
  cache_read_tokens: 0,
  cache_write_tokens: 12_304,
  output_tokens: 550,
  reasoning_tokens: 50,
};

const BY_MODEL = `id: by-model
version: "1"
default_effect: needs_approval
rules:
  - {id: cheap, effect: allow, reason: cheap, when: {op: eq, field: model, value: {string: small}}}
  - {id: never, effect: deny, reason: too dear, when: {op: eq, field: model, value: {string: huge}}}
`;

function admit(agent: TestAgent, dollars: number, changes = {}) {
  return {
    op: 'admit',
    claim_id: randomUUID(),
    agent_key: agent.token,
    provider: 'anthropic',
    model: 'large',
    units: `${dollars * 1_000_000}`,
    tentative: false,
    ...changes,
  };
}

describe.each(engines)('the batch route on %s', (engine) => {
  let hubu: TestHubu;
  let gongbu: TestCaller;
  let owner: TestOwner;
  let strictOwner: TestOwner;
  beforeAll(async () => {
    hubu = await startHubu(engine);
    owner = await hubu.newOwner();
    const applied = await owner.call('applyPolicy', { policy_yaml: STARTER_POLICY_YAML });
    expect(applied.warnings).toBeUndefined();
    strictOwner = await hubu.newOwner();
    await strictOwner.call('applyPolicy', { policy_yaml: BY_MODEL });
    const { token } = await hubu.installation.call('createCredential', {
      kind: 'executor',
      executor_id: GONGBU_EXECUTOR_ID,
      all_owners: true,
      managed: true,
    });
    gongbu = hubu.as(token);
  });
  afterAll(() => hubu.service.stop());

  const send = async (...commands: object[]) =>
    (await gongbu.call('executorBatch', { commands })).results as Record<string, string>[];
  const one = async (command: object) => (await send(command))[0] as Record<string, string>;
  const approve = (id: string | undefined) =>
    strictOwner.call('resolveApproval', { approval_request_id: String(id), decision: 'approve' });
  const balanceOf = async (agent: TestAgent) => {
    const [budget] = (await agent.call('listBudgets', {})).budgets;
    return [budget?.consumed_amount.display, budget?.frozen_amount.display];
  };

  it('admits 10 of 200 calls of 1.00 on 10.00, and names the budget to the rest', async () => {
    const agent = await owner.newAgent('10.00');
    const results = await send(...Array.from({ length: 200 }, () => admit(agent, 1)));
    expect(results.filter(({ outcome }) => outcome === 'admitted')).toHaveLength(10);
    expect(results[10]).toMatchObject({
      cause: 'budget',
      message: expect.stringContaining(`${agent.budget_id} has 0.00 of 10.00`),
    });
  });

  it('holds once for a claim id, and posts the exact cost with its tokens', async () => {
    const agent = await owner.newAgent('20.00');
    const call = admit(agent, 8);
    const [first, second] = await send(call, call);
    expect([second, await one(call)]).toEqual([first, first]);
    expect(await balanceOf(agent)).toEqual(['0.00', '8.00']);

    const { claim_id } = call;
    const receipt = { ...receiptFor('0.054399'), tokens: TOKENS };
    const settled = { outcome: 'finalized', status: 'settled' };
    const settle = { op: 'settle', claim_id, receipt };
    expect(await send(settle, settle, { op: 'release', claim_id })).toEqual(Array(3).fill(settled));
    expect(await one(call)).toMatchObject({ error_code: 'operation_conflict' });
    expect(await balanceOf(agent)).toEqual(['0.054399', '0.00']);
    expect((await agent.call('listLedger', {})).transactions).toMatchObject([
      { model: 'large', tokens: TOKENS, provider: { id: 'provider:anthropic:api' } },
    ]);
  });

  it('records nothing for a check or a tentative miss', async () => {
    const agent = await owner.newAgent('1.00');
    const check = { op: 'check', claim_id: undefined, tentative: undefined };
    const call = admit(agent, 2, { tentative: true });
    const [fits, missed] = await send(admit(agent, 1, check), call);
    expect(fits).toEqual({ outcome: 'fits', account_id: agent.account_id });
    expect(missed).toMatchObject({ cause: 'budget' });
    expect(missed).not.toHaveProperty('authorization_id');
    expect(await one({ ...call, units: '1000000' })).toMatchObject({ outcome: 'admitted' });
  });

  it('fails a bad command alone, and takes only an agent of an owner that it serves', async () => {
    const agent = await owner.newAgent();
    const results = await send(
      admit(agent, 0),
      admit(agent, 1, { agent_key: owner.token }),
      { op: 'release', claim_id: randomUUID() },
      admit(agent, 1),
    );
    expect(results.map((result) => result['error_code'] ?? result['outcome'])).toEqual([
      'invalid_request',
      'unauthorized',
      'claim_not_found',
      'admitted',
    ]);

    const commands = [admit(agent, 1)];
    const foreign = await strictOwner.issue({ kind: 'executor' });
    const other = await owner.issue({ kind: 'executor', executor_id: 'executor:other' });
    expect([
      ...(await foreign.call('executorBatch', { commands })).results,
      ...(await other.call('executorBatch', { commands })).results,
    ]).toMatchObject([{ error_code: 'unauthorized' }, { error_code: 'forbidden' }]);
  });

  it('lets a policy test the model', async () => {
    const agent = await strictOwner.newAgent();
    expect(
      await send(admit(agent, 1, { model: 'small' }), admit(agent, 1, { model: 'huge' })),
    ).toMatchObject([
      { outcome: 'admitted' },
      { cause: 'policy', message: expect.stringContaining('too dear') },
    ]);
  });

  it("admits that agent's next call to that model, once, up to the approved amount", async () => {
    const [agent, other] = [await strictOwner.newAgent(), await strictOwner.newAgent()];
    const [asked, again] = await send(admit(agent, 6), admit(agent, 5));
    const id = asked?.['authorization_id'];
    expect(again).toMatchObject({ cause: 'needs_approval', authorization_id: id });
    await approve(id);

    const waits = { cause: 'needs_approval' };
    const call = admit(agent, 5);
    const admitted = { outcome: 'admitted', authorization_id: id, held_units: '6000000' };
    expect(
      await send(
        admit(other, 5),
        admit(agent, 5, { model: 'other' }),
        admit(agent, 7),
        call,
        admit(agent, 5),
      ),
    ).toMatchObject([waits, waits, waits, admitted, waits]);
    expect(await one(call)).toMatchObject(admitted);
  });

  it('replaces a request, and frees an approval, that the call has outgrown', async () => {
    const agent = await strictOwner.newAgent();
    const [small, larger] = await send(admit(agent, 1), admit(agent, 2));
    const approval_request_id = String(small?.['authorization_id']);
    expect((await agent.call('getApproval', { approval_request_id })).status).toBe('expired');
    await approve(larger?.['authorization_id']);
    await approve((await one(admit(agent, 3)))['authorization_id']);
    expect(await one(admit(agent, 3))).toMatchObject({ outcome: 'admitted' });
    expect(await balanceOf(agent)).toEqual(['0.00', '3.00']);
  });

  it('keeps the hold of a call in doubt, and labels its estimate in the ledger', async () => {
    const agent = await owner.newAgent();
    const call = admit(agent, 2);
    await one(call);
    const { claim_id } = call;
    const receipt = { ...receiptFor('0.5'), cost_basis: 'estimate' } as const;
    await one({ op: 'report', claim_id, reason: 'stream_cut', receipt });
    expect(await balanceOf(agent)).toEqual(['0.00', '2.00']);

    await owner.call('settle', {
      claim_id,
      receipt,
      provider_reference: 'none',
      evidence: 'usage',
    });
    expect((await agent.call('listLedger', {})).transactions).toMatchObject([{ estimate: true }]);
  });
});
