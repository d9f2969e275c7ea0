import { randomUUID } from 'node:crypto';
import { connectMcp, receiptFor, startStack, TestCaller, type Stack } from '@hubu/testing';
import { ask } from '../gates/asking';
import { closed, go, inChromium, inspect, press, row, see, submitDialog } from './browser';

const ALWAYS_ASK = '{ id: ask, version: "1", default_effect: needs_approval, rules: [] }';

let stack: Stack;
let operator: TestCaller;

beforeAll(async () => {
  stack = await startStack({ without: ['gongbu'] });
  operator = new TestCaller(stack.hubu.url, stack.profile.hubu_auth_token);
});
afterAll(() => stack.stop());

/** An agent whose every model call needs approval, with the test standing in for Gongbu. */
async function newAgent(name: string) {
  const { agent_id } = await operator.call('registerAgent', { name, version: '1' });
  await operator.call('createBudget', { agent_id, amount: '50' });
  await operator.call('applyPolicy', { agent_id, policy_yaml: ALWAYS_ASK });
  const { token } = await operator.call('createCredential', { kind: 'agent', agent_id });
  const send = async (command: object) =>
    (await operator.call('executorBatch', { commands: [command] })).results[0] as Record<
      string,
      string
    >;
  const call = { agent_key: token, provider: 'anthropic', model: 'claude-next', units: '2830000' };
  const admit = async () => {
    const claim_id = randomUUID();
    const command = { op: 'admit', claim_id, tentative: false, provisional_price: true, ...call };
    return { claim_id, ...(await send(command)) } as Record<string, string>;
  };
  const charge = (op: string, claim_id: string | undefined, cost: string, cost_basis: string) =>
    send({ op, claim_id, receipt: { ...receiptFor(cost), cost_basis } });
  return { admit, charge };
}

const printed = async (...words: string[]) => (await stack.cli(words)).stdout;

inChromium(
  () => stack,
  ({ signedIn }) => {
    test('an admin approves an amount and a time, sees what is left, and ends it', async () => {
      const { admit, charge } = await newAgent('coder');
      const page = await signedIn(String((await admit())['link_path']));
      expect(await page.getByLabel('Amount in all').inputValue()).toBe('6.00');
      await inspect(page, 'model-calls-asked');
      await page.getByLabel('Amount in all').fill(' 12.50 ');
      await page.getByLabel('Lasts').selectOption('8 hours');
      await press(page, 'Approve');
      await see(page, 'The agent can call this model until');
      expect((await operator.call('listApprovalsInForce', {})).approvals).toMatchObject([
        { model_calls: { amount: { display: '12.50' }, duration_seconds: 28_800 } },
      ]);

      const [first, second] = [await admit(), await admit()];
      await charge('settle', first['claim_id'], '0.80', 'estimate');
      await charge('correct', first['claim_id'], '0.40', 'catalog_usage');
      await charge('settle', second['claim_id'], '1.10', 'estimate');
      await see(page, '11.00 USD');
      await inspect(page, 'model-calls-approved');

      await go(page, 'Overview');
      await see(page, 'claude-next (Anthropic API)');
      await see(page, '1.10 USD estimated');
      await row(page, 'Calls approved').waitFor();
      await inspect(page, 'overview-provisional');
      await go(page, 'Ledger');
      await row(page, /estimate, since corrected.*0\.80/).waitFor();
      await inspect(page, 'ledger-estimates');

      await go(page, 'Inbox');
      await row(page, /claude-next.*coder.*11\.00 USD left of 12\.50/).waitFor();
      await inspect(page, 'inbox-approved-calls');
      await submitDialog(page, 'End now');
      await closed(page);
      expect(await admit()).toMatchObject({ cause: 'needs_approval' });
    });
  },
);

test('the command approves, lists and ends model calls, and marks their estimates', async () => {
  const { admit, charge } = await newAgent('scripter');
  const id = String((await admit())['authorization_id']);
  expect(await printed('confirm', id, '--show')).toMatch(/6\.00 usd in all\s+Lasts +1 hour/);
  expect(await stack.cli(['confirm', id, '--yes', '--for', '8'])).toMatchObject({
    stderr: expect.stringContaining('Give 30m, 8h or 2d'),
  });
  expect(await printed('confirm', id, '--yes', '--amount', '$9', '--for', '90 min')).toMatch(
    /9 usd in all\s+Lasts +90 minutes[^]*Approved\./,
  );

  const { claim_id } = await admit();
  await charge('settle', claim_id, '2', 'estimate');
  await charge('correct', claim_id, '1.5', 'estimate');
  expect(await printed('spend', 'approval', 'list')).toMatch(
    /scripter +claude-next +9\.00 usd +7\.50/,
  );
  expect(await printed('ledger', 'list', '--table', '--agent', 'scripter')).toMatch(
    /now 1\.50 usd \(estimate\)[^]*2\.00 usd \(estimate, since corrected\)/,
  );
  expect(await printed('ledger', 'summary', '--agent', 'scripter')).toMatch(
    /ESTIMATED\s+usd +1\.50 usd +1 +1\.50 usd/,
  );
  expect(await printed('report')).toMatch(/scripter +real +1\.50 usd +1\.50 usd[^]*\(estimates: /);
  const trial = ['--agent', 'scripter', '--amount', '1', '--model-call', 'anthropic/claude-next'];
  expect(await printed('policy', 'test', ...trial, '--provisional-price')).toMatch(
    /needs_approval/,
  );

  await printed('spend', 'approval', 'end', '--approval-request-id', id);
  expect(await admit()).toMatchObject({ cause: 'needs_approval' });
});

test("a model's choice of amount and time is shown to the person who must confirm it", async () => {
  const { admit } = await newAgent('asker');
  const approval_request_id = (await admit())['authorization_id'];
  const client = await connectMcp(await stack.cliJson(['token', 'create']));
  try {
    const terms = { amount: '40', duration_seconds: 7200 };
    const decision = { approval_request_id, decision: 'approve', ...terms };
    const { id } = await ask(client, 'hubu_resolve_spend_approval', decision);
    expect(await admit()).toMatchObject({ cause: 'needs_approval' });
    expect(await printed('confirm', id, '--yes')).toMatch(/40\.00 usd[^]*Model calls for +2 hours/);
    expect(await admit()).toMatchObject({ outcome: 'admitted' });
  } finally {
    await client.close();
  }
});
