import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ProviderView } from '@hubu/contracts/gongbu';
import {
  builtFile,
  callTool,
  connectMcp,
  startImageStandIn,
  startStack,
  type AddedAgent,
  type Stack,
} from '@hubu/testing';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

interface Purchase {
  outcome: string;
  execution_id: string;
  artifacts: { artifact_id: string }[];
}

let stack: Stack;
let agent: AddedAgent;
const bridged = new Client({ name: 'test', version: '1' });

function hubu(line: string, input?: string) {
  return stack.cli(line.split(' '), { input });
}

function buy(target_id: string | undefined, prompt: string) {
  const execution = {
    schema_version: 2,
    target_id,
    input: { prompt, image_size: '1k' },
    input_schema_version: 1,
  };
  const args = { authorization: { reason: prompt }, execution };
  return callTool<Purchase>(bridged, 'hubu_submit_governed_execution', args, { callId: prompt });
}

beforeAll(async () => {
  stack = await startStack();
  agent = await stack.addAgent('painter');
  const env = { HUBU_MCP_URL: agent.mcp_url, HUBU_MCP_TOKEN: agent.mcp_token };
  const args = [builtFile('hubu-cli', 'bridge.js')];
  await bridged.connect(new StdioClientTransport({ command: process.execPath, args, env }));
});

afterAll(async () => {
  await bridged.close();
  await stack.stop();
});

test('a token works from its creation to its revocation, and is listed without its secret', async () => {
  const token = await stack.cliJson<AddedAgent & { token_id: string }>([
    'token',
    'create',
    '--role',
    'reader',
  ]);
  const client = await connectMcp(token);
  expect(await callTool(client, 'hubu_list_agents')).toMatchObject({
    agents: [{ agent_id: agent.agent_id }],
  });
  await client.close();

  const { stdout } = await hubu('token list');
  expect(stdout).toMatch(new RegExp(`${token.token_id} +reader[^]*user +painter`));
  expect(stdout).not.toContain(token.mcp_token);
  await hubu(`token revoke ${token.token_id}`);
  await expect(connectMcp(token)).rejects.toThrow('invalid_token');
});

test('a provider is added with a piped key, priced, used, reconciled and removed', async () => {
  const flux = await startImageStandIn('flux');
  try {
    expect(await hubu('provider add flux')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('No API key'),
    });
    const added = await hubu(
      `provider add flux --base-url ${flux.baseUrl} --json`,
      `${flux.key}\r\n`,
    );
    expect(added.stdout + added.stderr).not.toContain(flux.key);
    const [target] = (JSON.parse(added.stdout).provider as ProviderView).targets;
    const priced = await hubu(
      `provider set-target flux --model ${target?.model} --price 1k:$0.05 2K:image=0.10 2k:request=0.01`,
    );
    expect(priced.stdout).toContain('1k 0.05, 2k 0.11');

    const { execution_id } = await buy(target?.target_id, 'a fox');
    expect(flux.bill()).toHaveLength(1);
    expect(await hubu(`execution attest ${execution_id}`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('passed'),
    });

    flux.behave({ fail: 'reset' });
    const doubtful = (await buy(target?.target_id, 'an owl')).execution_id;
    expect((await hubu(`execution show ${doubtful}`)).stdout).toMatch(
      /Status +reconciliation_required/,
    );
    const settle = '--action settle --provider-reference inv-1 --billed-amount 0.03';
    expect(await hubu(`execution reconcile ${doubtful} ${settle}`)).toMatchObject({ code: 0 });

    await hubu('provider remove flux');
    expect((await hubu('provider catalog')).stdout).toMatch(/^flux +not_added/m);
  } finally {
    await flux.close();
  }
});

test('a purchase replays through the bridge after a restart, and its image is saved', async () => {
  const { providers } = await stack.cliJson<{ providers: ProviderView[] }>(['provider', 'list']);
  const targetId = providers.find(({ name }) => name === 'sandbox')?.targets[0]?.target_id;
  const first = await buy(targetId, 'a boat');
  await stack.hub.restart();
  expect(await buy(targetId, 'a boat')).toMatchObject({
    outcome: 'succeeded',
    execution_id: first.execution_id,
  });

  const id = first.artifacts[0]?.artifact_id;
  await hubu(`artifact save ${id}`);
  const saved = readFileSync(join(stack.home, `${id}.png`));
  expect(first.artifacts).toMatchObject([
    { sha256: expect.stringContaining(createHash('sha256').update(saved).digest('hex')) },
  ]);
  expect(await hubu(`artifact save ${id}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--force'),
  });
});
