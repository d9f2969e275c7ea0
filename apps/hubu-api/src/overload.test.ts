import { setTimeout as sleep } from 'node:timers/promises';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import {
  claimRequest,
  eventually,
  receiptFor,
  stallUpload,
  startHubu,
  type TestAgent,
  type TestHubu,
} from '@hubu/testing';
import { Client } from 'undici';

let hubu: TestHubu;
let agent: TestAgent;
let clients: Client[];

beforeAll(async () => {
  hubu = await startHubu('sqlite');
  const owner = await hubu.newOwner();
  await owner.call('applyPolicy', { policy_yaml: STARTER_POLICY_YAML });
  agent = await owner.newAgent();
  clients = Array.from({ length: 3500 }, () => new Client(hubu.service.url));
  await Promise.all(clients.map((client) => send(client, '/health')));
});

afterAll(async () => {
  await Promise.all(clients.map((client) => client.destroy()));
  await hubu.service.stop();
});

async function send(client: Client, path: string, token?: string, body?: object) {
  const answer = await client.request({
    method: body ? 'POST' : 'GET',
    path,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  return { ...answer, body: await answer.body.json() };
}

/** The service is held still while the requests are sent, so they reach it all at once. */
async function atOnce(sendAll: () => ReturnType<typeof send>[]) {
  process.kill(hubu.service.pid, 'SIGSTOP');
  const answers = sendAll();
  await sleep(300);
  process.kill(hubu.service.pid, 'SIGCONT');
  return Promise.all(answers);
}

const authorize = (client: Client) =>
  send(client, '/spend/authorize', agent.token, agent.spendRequest({ amount: '0.01' }));

async function heldCents() {
  const { budgets } = await agent.call('listBudgets');
  return budgets[0].frozen_amount_cents;
}

it('serves the whole of a large burst', async () => {
  const answers = await atOnce(() => clients.slice(0, 2000).map(authorize));
  expect(new Set(answers.map(({ body }) => body.decision))).toEqual(new Set(['allow']));
});

it('refuses the excess of a flood without a trace, lets a settlement by, and recovers', async () => {
  const decision = await agent.authorize({ amount: '0.01' });
  const { claim_id } = await hubu.installation.call('claim', claimRequest(decision));
  const heldBefore = await heldCents();

  const [last, ...others] = clients;
  const receipt = receiptFor('0.01');
  const answers = await atOnce(() => [
    ...others.map(authorize),
    send(last, '/spend/executor/settle', hubu.installation.token, { claim_id, receipt }),
  ]);

  expect(answers.pop().statusCode).toBe(200);
  const refused = answers.filter(({ statusCode }) => statusCode !== 200);
  expect(refused.length).toBeGreaterThan(0);
  for (const { statusCode, headers, body } of refused) {
    expect([statusCode, headers['retry-after'], body.error_code]).toEqual([503, '1', 'overloaded']);
  }
  expect(await heldCents()).toBe(heldBefore - 1 + answers.length - refused.length);
  expect((await agent.authorize()).decision).toBe('allow');
});

it("refuses a caller's large bodies beyond its share, and takes small ones and another's", async () => {
  const size = { statedBytes: 1024 * 1024, sentBytes: 1024 * 1024 - 1 };
  const stall = () => stallUpload(`${hubu.service.url}/spend/authorize`, agent.token, size);
  const stalled = Array.from({ length: 128 }, stall);
  const large = { ...agent.spendRequest(), padding: 'x'.repeat(100_000) };
  const codeOfLarge = async ({ token } = agent) =>
    (await send(clients[0], '/spend/authorize', token, large)).body.error_code;

  await eventually(async () => {
    // One that arrives while the large body has its room is refused, and leaves that room free.
    stalled.push(stall());
    expect(await codeOfLarge()).toBe('overloaded');
  });
  expect((await agent.authorize()).decision).toBe('allow');
  expect(await codeOfLarge(await (await hubu.newOwner()).newAgent())).toBe('invalid_request');
  for (const upload of stalled) upload.abandon();
  await eventually(async () => expect(await codeOfLarge()).toBe('invalid_request'));
});
