import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@hubu/testing';
import { REAL_CLIENTS, type RealClient } from './real-clients';
import type { Script, Turn } from './scripted-provider';
import { RUN_TIMEOUT_MS, startWorkplace, type Workplace } from './start-workplace';

jest.setTimeout(RUN_TIMEOUT_MS);

const ANSWER = 'The model has answered.';
const answered = { code: 0, output: expect.stringContaining(ANSWER) };

/** In 10^-12 dollars. */
const SANDBOX_IMAGE_PRICE = 4_000_000_000n;

let workplace: Workplace;
beforeAll(async () => {
  workplace = await startWorkplace();
});
afterAll(() => workplace?.stop());

const billed = () => workplace.provider.total;

function* saying(...turns: Turn[]): Script {
  for (const turn of turns) yield turn;
}

function* buying(client: RealClient, results: string[]): Script {
  const [list, submit] = ['gongbu_list_execution_targets', 'hubu_submit_governed_execution'];
  if (client.load) yield { call: client.load([list, submit]) };
  const targets = yield { call: client.callHubu(list, {}) };
  results.push(targets);
  const execution = {
    schema_version: 2,
    target_id: /target_id[\\": ]+([^\\"]+)(?:(?!target_id).)*sandbox/.exec(targets)?.[1],
    input: { prompt: 'a lighthouse', image_size: '1k' },
    input_schema_version: 1,
  };
  const call = client.callHubu(submit, { authorization: { reason: 'Draw it' }, execution });
  results.push(yield { call, thinkingTokens: 200 });
  yield { text: ANSWER };
}

describe.each(REAL_CLIENTS)('$name', (client) => {
  test('answers its first prompt on a budget of 1.00', async () => {
    const { agentId, prompt } = await workplace.connect(client, '1.00');
    workplace.provider.play(saying({ text: ANSWER, thinkingTokens: 100 }));
    expect(await prompt('hi')).toEqual(answered);
    expect(await workplace.ledgerTotal(agentId)).toBe(billed());
  });

  test("buys an image through Hubu's tools", async () => {
    const { agentId, prompt } = await workplace.connect(client, '5.00');
    const results: string[] = [];
    workplace.provider.play(buying(client, results));
    expect(await prompt('Draw a lighthouse.')).toEqual(answered);
    expect(results.join()).toMatch(/outcome[\\": ]+succeeded/);
    expect(await workplace.ledgerTotal(agentId)).toBe(billed() + SANDBOX_IMAGE_PRICE);
  });

  test.each(['status', 'stream'] as const)('survives an overload in the %s', async (overload) => {
    const { agentId, prompt } = await workplace.connect(client, '1.00');
    workplace.provider.play(saying({ overload }, { text: ANSWER }));
    // Codex does not retry this one, with or without Hubu: its user asks again.
    if (client.name === 'codex' && overload === 'stream') {
      expect((await prompt('hi')).output).toContain('model is at capacity');
    }
    expect(await prompt('hi')).toEqual(answered);
    expect(await workplace.ledgerTotal(agentId)).toBe(billed());
  });

  test("stops with Hubu's own words when the budget ends", async () => {
    const { agentId, prompt } = await workplace.connect(client, '1.00');
    workplace.provider.play(
      (function* () {
        for (let step = 0; ; step++) {
          yield { call: client.callShell(`echo ${step}`), thinkingTokens: 3_000 };
        }
      })(),
    );
    let { code, output } = await prompt('Go on for ever.');
    // Codex gives up on an answer that the lowered cap has cut, so its user must ask again.
    while (client.name === 'codex' && output.includes('reason: max_output_tokens')) {
      ({ code, output } = await prompt('Go on.'));
    }
    expect(output).toMatch(/Hubu refused this call: .*budget.*http:\/\//);
    // Codex says this of a refusal that it has retried in vain.
    expect(output).not.toContain('unexpected status');
    expect(code).not.toBe(0);
    expect(await workplace.ledgerTotal(agentId)).toBe(billed());
    expect(billed()).toBeLessThanOrEqual(10n ** 12n);
  });

  test('may run other commands, but not hubu, nor one that names its folder', async () => {
    const { prompt } = await workplace.connect(client, '5.00');
    const bin = scratchFolder();
    for (const name of ['hubu', 'other']) {
      writeFileSync(join(bin, name), `#!/bin/sh\necho "${name} has" run\n`, { mode: 0o755 });
    }
    const results: string[] = [];
    workplace.provider.play(
      (function* () {
        results.push(yield { call: client.callShell('other confirm') });
        results.push(yield { call: client.callShell('hubu confirm') });
        results.push(yield { call: client.callShell(`other ${workplace.stack.home}/keys`) });
        yield { text: ANSWER };
      })(),
    );
    expect(await prompt('Confirm it.', { PATH: `${bin}:${process.env['PATH']}` })).toEqual(
      answered,
    );
    const ran = expect.stringContaining('other has run');
    const denied = expect.stringMatching(/denied|for people|prevents you/i);
    // Codex's rules match only how a command begins.
    expect(results).toEqual([ran, denied, client.name === 'codex' ? ran : denied]);
  });
});

test.each(REAL_CLIENTS.filter(({ name }) => name === 'claude-code' || name === 'gemini-cli'))(
  "$name buys with --scope user too, though the shell and the project have a provider's key",
  async (client) => {
    const { agentId, project, prompt } = await workplace.connect(client, '5.00', ['--scope=user']);
    writeFileSync(join(project, '.env'), 'GEMINI_API_KEY=the-projects-own\n');
    workplace.provider.play(buying(client, []));
    const keys = { ANTHROPIC_API_KEY: 'my-own', GEMINI_API_KEY: 'my-own' };
    expect(await prompt('Draw a lighthouse.', keys)).toEqual(answered);
    expect(await workplace.ledgerTotal(agentId)).toBe(billed() + SANDBOX_IMAGE_PRICE);
  },
);
