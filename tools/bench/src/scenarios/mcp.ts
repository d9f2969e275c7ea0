import { randomUUID } from 'node:crypto';
import {
  connectLightMcp,
  eventually,
  startImageStandIn,
  startStack,
  type AddedAgent,
  type CallTool,
  type ImageStandIn,
  type Stack,
} from '@hubu/testing';
import { round, type Run, type Scenario } from '../figure';
import { connect } from '../load/http';
import { buyImage, offerImages } from '../load/images';
import { compareTimes, residentMegabytes } from '../load/timing';

const SAMPLES = 600;
const SIDE_BY_SIDE = 200;

export const mcp: Scenario = {
  summary: 'calls through the MCP router on SQLite, beside the same calls made directly',
  async run(run) {
    const stack = await startStack();
    run.atEnd(() => stack.stop());
    const provider = await startImageStandIn('gemini');
    run.atEnd(() => provider.close());
    const agent = await stack.addAgent('bench', '100000.00');
    const call = await connectLightMcp(run, agent);
    const order = await offerImages(stack, provider);
    const buy = (): Promise<unknown> => buyImage(call, order);

    await compareWithHttp(run, stack, agent, call);
    const { governed } = await compareTimes({ governed: buy });
    run.report({
      name: 'governed execution, with a provider that answers at once',
      value: governed,
      unit: 'ms',
      atMost: 25,
    });
    await runSideBySide(run, provider, buy);
    for (const name of ['hub', 'gongbu'] as const) {
      const value = residentMegabytes(stack[name].pid);
      run.report({ name: `memory of ${name}`, value, unit: 'MB', atMost: 250 });
    }
  },
};

async function compareWithHttp(
  run: Run,
  stack: Stack,
  agent: AddedAgent,
  call: CallTool,
): Promise<void> {
  const hubu = connect(stack.hubu.url);
  run.atEnd(() => hubu.close());
  const spend = { account_id: agent.account_id, amount: '0.01', reason: 'benchmark' };
  const pairs = {
    read: {
      mcp: () => call('hubu_list_budgets', {}),
      http: () => hubu.send(agent.api_key, '/budgets'),
    },
    authorization: {
      mcp: () => call('hubu_authorize_spend', spend),
      http: () =>
        hubu.send(agent.api_key, '/spend/authorize', { ...spend, operation_key: randomUUID() }),
    },
  };
  for (const [name, works] of Object.entries(pairs)) {
    const times = await compareTimes(works, SAMPLES);
    run.report({
      name: `time that MCP adds to one ${name}`,
      value: times.mcp - times.http,
      unit: 'ms',
      atMost: 2,
      basis: `${round(times.mcp)} and ${round(times.http)} ms`,
    });
  }
}

/** The provider answers none until it has them all, so any limit on concurrency fails this. */
async function runSideBySide(
  run: Run,
  provider: ImageStandIn,
  buy: () => Promise<unknown>,
): Promise<void> {
  const before = provider.bill().length;
  const allStarted = eventually(() => {
    const started = provider.bill().length - before;
    if (started < SIDE_BY_SIDE) throw new Error(`only ${started} executions ran at once`);
    return started;
  });
  provider.behave({ stall: () => allStarted });
  const startedAt = performance.now();
  const [value] = await Promise.all([allStarted, ...Array.from({ length: SIDE_BY_SIDE }, buy)]);
  run.report({
    name: 'slow executions side by side',
    value,
    unit: '',
    atLeast: SIDE_BY_SIDE,
    basis: `all done in ${round(performance.now() - startedAt)} ms`,
  });
}
