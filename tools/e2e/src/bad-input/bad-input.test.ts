import { createClient, unwrap } from '@hubu/client';
import type { RouteContract } from '@hubu/contracts';
import { ENGRAM_MCP_PATH, engramRoutes } from '@hubu/contracts/engram';
import { ACCOUNT_HEADER, artifactByteRoutes, gongbuRoutes } from '@hubu/contracts/gongbu';
import { hubRoutes, MCP_PATH } from '@hubu/contracts/hub';
import { CAPABILITY_HEADERS, hubuRoutes } from '@hubu/contracts/hubu';
import {
  addModelProvider,
  findSecrets,
  lightSessions,
  secretsOfStack,
  startImageStandIn,
  startModelStandIn,
  startStack,
  startStubUpstream,
  type AddedAgent,
  type ImageStandIn,
  type LightSession,
  type ModelStandIn,
  type Stack,
} from '@hubu/testing';
import { nearMisses, PLANTED_SECRET, type Input, type Known } from './generate';
import { storedState } from './stored-state';
import {
  exchange,
  routeTargets,
  toolTargets,
  type Answer,
  type Headers,
  type Target,
} from './targets';

const SEED = Number(process.env['HUBU_TEST_SEED'] ?? 1);
const INPUTS_EACH = Number(process.env['HUBU_TEST_INPUTS'] ?? 16);

/** A valid call to one of these would lock the test out, or could name a real provider. */
const ONLY_INVALID =
  /^POST (\/init|\/(v1|api)\/setup\/.*|\/v1\/providers.*|\/v1\/tokens\/revoke|\/api\/me\/password)$/;

const UNREADABLE_BODIES = [
  `{"token":"${PLANTED_SECRET}`,
  'null',
  '[1]',
  Buffer.from([0x7b, 0x22, 0xff, 0x22, 0x3a, 0x31, 0x7d]),
  `${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`,
];

const MODEL_PATHS = [
  '/openai/v1/chat/completions',
  '/openai/v1/responses',
  '/openai/v1/embeddings',
  '/anthropic/v1/messages',
  '/anthropic/v1/messages/count_tokens',
];

const stops: (() => unknown)[] = [];
const run = { atEnd: (stop: () => unknown) => stops.unshift(stop) };
const answers: string[] = [];
const secrets = [PLANTED_SECRET];
let stack: Stack;
let images: ImageStandIn;
let models: ModelStandIn;
let agent: AddedAgent;
let session: LightSession;
let known: Known;
let targets: Target[];
let bodyTakers: { url: string; headers: Headers }[];

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const services = () => [stack.hubu, stack.gongbu, stack.engram, stack.hub];

beforeAll(async () => {
  const debug = (prefix: string) => ({ [`${prefix}_LOG_LEVEL`]: 'debug' });
  const hub = { ...debug('UNIFIED_MCP'), UNIFIED_MCP_ALLOW_HOSTS: '127.0.0.1' };
  const env = { hubu: debug('HUBU'), gongbu: debug('GONGBU'), engram: debug('ENGRAM'), hub };
  stack = await startStack({ engram: true, env });
  run.atEnd(() => stack.stop());
  const upstream = await startStubUpstream();
  [images, models] = [await startImageStandIn('gemini'), await startModelStandIn()];
  for (const server of [upstream, images, models]) run.atEnd(() => server.close());

  const { profile } = stack;
  const reach = (baseUrl: string, token: string) => ({ baseUrl, headers: bearer(token) });
  const operator = createClient(
    gongbuRoutes,
    reach(stack.gongbu.url, profile.gongbu_operator_token),
  );
  const person = createClient(hubRoutes, reach(stack.hub.url, profile.hub_credential));
  const engram = createClient(engramRoutes, reach(stack.engram.url, profile.engram_operator_token));
  await unwrap(
    operator.addProvider({ name: 'gemini', api_key: images.key, base_url: images.baseUrl }),
  );
  for (const name of ['openai', 'anthropic']) {
    await addModelProvider({ operator }, name, models.baseUrlOf(name), models.key);
  }

  agent = await stack.addAgent('scout');
  const { agent_id, account_id, budget_id, api_key } = agent;
  const token = await unwrap(
    person.createToken({ role: 'admin', agent: { agent_id, account_id, api_key } }),
  );
  const member = await unwrap(
    engram.issueToken({ hub_id: 'h', member_id: 'm', name: 'M', role: 'admin' }),
  );
  session = await lightSessions(run, token)();
  const memory = await lightSessions(run, { mcp_url: member.mcp_url, mcp_token: member.token })();
  const { decision_id, auth_token_id } = await session.call('hubu_authorize_spend', {
    amount: '1',
    reason: 'x',
  });
  const note = { group: 'shared', title: 'Note', content: 'A note.' };
  const { document_id } = await session.call('engram_write', note);
  const ids = { agent_id, account_id, budget_id, decision_id, document_id };
  const values = {
    ...ids,
    authorization_id: decision_id,
    spend_auth_token_id: auth_token_id,
    group: note.group,
  };
  known = { values, address: upstream.url };
  secrets.push(
    ...secretsOfStack(stack),
    images.key,
    models.key,
    api_key,
    token.mcp_token,
    member.token,
  );

  const tables = [
    [
      stack.hubu.url,
      hubuRoutes,
      () => ({
        ...bearer(profile.hubu_auth_token),
        [CAPABILITY_HEADERS.approval]: profile.hubu_approval_token,
        [CAPABILITY_HEADERS.reconciliation]: profile.hubu_reconciliation_token,
      }),
    ],
    [
      stack.gongbu.url,
      { ...gongbuRoutes, ...artifactByteRoutes },
      () => ({
        ...bearer(profile.gongbu_operator_token),
        [ACCOUNT_HEADER]: account_id,
      }),
    ],
    [
      stack.engram.url,
      engramRoutes,
      ({ access }: RouteContract) =>
        bearer(access === 'member' ? member.token : profile.engram_operator_token),
    ],
    [
      stack.hub.url,
      hubRoutes,
      ({ access }: RouteContract) =>
        bearer(access === 'operator' ? profile.hub_operator_token : profile.hub_credential),
    ],
  ] as const;
  targets = [
    ...(await toolTargets(session)),
    ...(await toolTargets(memory)),
    ...tables.flatMap(([origin, routes, as]) => routeTargets(origin, routes, as)),
  ];
  const accept = 'application/json, text/event-stream';
  bodyTakers = [
    ...tables.flatMap(([origin, routes, as]) =>
      Object.values<RouteContract>(routes)
        .filter(({ method }) => method === 'POST')
        .map((route) => ({ url: origin + route.path.replaceAll(':', ''), headers: as(route) })),
    ),
    ...MODEL_PATHS.map((path) => ({ url: stack.gongbu.url + path, headers: bearer(api_key) })),
    { url: stack.hub.url + MCP_PATH, headers: { accept, ...bearer(token.mcp_token) } },
    { url: stack.engram.url + ENGRAM_MCP_PATH, headers: { accept, ...bearer(member.token) } },
  ];
}, 180_000);

afterAll(async () => {
  for (const stop of stops) await stop();
});

/** Describes an answer unless its verdict is one of those allowed. */
function fault(asked: string, { verdict, text }: Answer, allowed: Answer['verdict'][]): string[] {
  answers.push(text);
  return allowed.includes(verdict)
    ? []
    : [`${asked.slice(0, 300)} ${verdict}: ${text.slice(0, 300)}`];
}

async function sendNearMisses(
  isChosen: (target: Target, input: Input) => boolean,
  allowed: Answer['verdict'][],
) {
  const faults: string[] = [];
  let sent = 0;
  for (const [index, target] of targets.entries()) {
    const inputs = nearMisses(target.schema, known, SEED * 1000 + index, INPUTS_EACH);
    const sends = inputs
      .filter((input) => isChosen(target, input))
      .map(async (input) => {
        const asked = `${target.name} ${JSON.stringify(input)}`;
        faults.push(...fault(asked, await target.send(input), allowed));
      });
    sent += (await Promise.all(sends)).length;
  }
  expect(faults).toEqual([]);
  expect(sent).toBeGreaterThan(targets.length);
}

test('input that a contract forbids is refused, and changes nothing', async () => {
  const before = storedState(services());
  await sendNearMisses((target, input) => target.forbids(input), ['refused']);
  expect(storedState(services())).toEqual(before);
}, 180_000);

test('a body that is not a JSON object is refused, and changes nothing', async () => {
  const before = storedState(services());
  const faults: string[] = [];
  for (const { url, headers } of bodyTakers) {
    const sends = UNREADABLE_BODIES.map(async (body) =>
      fault(`${url} ${body}`, await exchange('POST', url, headers, body), ['refused']),
    );
    faults.push(...(await Promise.all(sends)).flat());
  }
  expect(faults).toEqual([]);
  expect(storedState(services())).toEqual(before);
});

test('a provider that quotes its key in an error is not quoted', async () => {
  images.behave({ reject: 400 });
  const { targets: offered } = await session.call('gongbu_list_execution_targets', {});
  const { target_id } = (offered as Input[]).find(({ provider }) => provider === 'gemini') ?? {};
  const input = { prompt: 'a fox', image_size: '1k' };
  const image = await session.call('hubu_submit_governed_execution', {
    authorization: { reason: 'a fox' },
    execution: { schema_version: 2, target_id, input, input_schema_version: 1 },
  });
  const messages = [{ role: 'user', content: models.expect({ reject: 400 }) }];
  const body = JSON.stringify({ model: 'stand-in-1', messages });
  const chat = await exchange(
    'POST',
    stack.gongbu.url + MODEL_PATHS[0],
    bearer(agent.api_key),
    body,
  );

  expect(image).toMatchObject({ failure: { code: 'provider_rejected' } });
  expect(chat.text).toContain('The stand-in refused');
  expect(findSecrets(secrets, [JSON.stringify(image), chat.text])).toEqual([]);
});

test('odd input that a contract allows breaks nothing', async () => {
  await sendNearMisses(
    (target, input) => !target.forbids(input) && !ONLY_INVALID.test(target.name),
    ['accepted', 'refused'],
  );
}, 180_000);

test('no answer or log holds a secret, and no service has logged a failure', async () => {
  for (const { url } of bodyTakers) {
    const stranger = await exchange(
      'POST',
      `${url}?key=${PLANTED_SECRET}`,
      bearer(PLANTED_SECRET),
      '[]',
    );
    expect(fault(url, stranger, ['refused'])).toEqual([]);
  }
  const logs = services().map(({ output }) => output);
  expect(findSecrets(secrets, [...answers, ...logs])).toEqual([]);
  expect(logs.join('').match(/^.*"level":"(error|fatal)".*$/gm)).toBeNull();
});
