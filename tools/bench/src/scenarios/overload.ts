import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import {
  connectLightMcp,
  createTestDatabase,
  startEngram,
  startStack,
  type AddedAgent,
  type ServiceProcess,
  type Stack,
} from '@hubu/testing';
import { round, type Run, type Scenario } from '../figure';
import { flood } from '../load/flood';
import { connect } from '../load/http';
import { percentile, ratePerSecond } from '../load/timing';

const CLIENTS = 64;
const OVERLOAD = 10;

interface Subject {
  service: ServiceProcess;
  /** One durable write. */
  work(): Promise<unknown>;
}

type Open = (run: Run) => Promise<Subject>;

const SPEND = { amount: '0.01', reason: 'benchmark' };

/** Each has a stack of its own, so that none inherits another's backlog. */
const SUBJECTS: Record<string, Open> = {
  async 'hubu-api'(run) {
    const { stack, agent } = await openStack(run);
    const http = connect(stack.hubu.url);
    run.atEnd(() => http.close());
    const spend = { ...SPEND, account_id: agent.account_id };
    return {
      service: stack.hubu,
      work: () =>
        http.send(agent.api_key, '/spend/authorize', { ...spend, operation_key: randomUUID() }),
    };
  },
  async 'gongbu-api'(run) {
    const { stack, agent } = await openStack(run);
    const http = connect(stack.gongbu.url);
    run.atEnd(() => http.close());
    const call = { model: 'sandbox-text-1', messages: [{ role: 'user', content: 'Hello' }] };
    return {
      service: stack.gongbu,
      work: () => http.send(agent.api_key, '/openai/v1/chat/completions', call),
    };
  },
  async 'unified-mcp'(run) {
    const { stack, agent } = await openStack(run);
    const call = await connectLightMcp(run, agent);
    return { service: stack.hub, work: () => call('hubu_authorize_spend', SPEND) };
  },
  async 'engram-api'(run) {
    const { service, join } = await startEngram(await createTestDatabase('sqlite'));
    run.atEnd(() => service.stop('SIGKILL'));
    const call = await connectLightMcp(run, await join('admin'));
    return {
      service,
      work: () =>
        call('engram_write', { group: 'shared', title: randomUUID(), content: 'A short note.' }),
    };
  },
};

export const overloads = Object.fromEntries(
  Object.entries(SUBJECTS).map(([name, open]): [string, Scenario] => [
    `overload-${name}`,
    {
      summary: `up to ${OVERLOAD} times the writes that ${name} can sustain, and then its recovery`,
      run: async (run) => overwhelm(run, await open(run)),
    },
  ]),
);

async function openStack(run: Run): Promise<{ stack: Stack; agent: AddedAgent }> {
  const stack = await startStack();
  run.atEnd(() => stack.stop());
  return { stack, agent: await stack.addAgent('bench', '1000000.00') };
}

async function overwhelm(run: Run, { service, work }: Subject): Promise<void> {
  const sustainable = (): Promise<number> => ratePerSecond(work, CLIENTS, run.roundSeconds);
  await sustainable();
  const before = await sustainable();
  const { sentPerSecond, servedMs, shedMs, failures } = await flood(
    work,
    before * OVERLOAD,
    run.roundSeconds,
  );
  const after = await sustainable();

  run.report({
    name: 'rate sent, over the sustainable rate',
    value: sentPerSecond / before,
    unit: 'times',
    basis: `${round(sentPerSecond)} and ${round(before)} a second`,
  });
  run.report({
    name: 'wait for an answer or a refusal, p99',
    value: percentile([...servedMs, ...shedMs], 0.99),
    unit: 'ms',
    atMost: 3000,
    basis: `${servedMs.length} served, ${shedMs.length} shed`,
  });
  run.report({
    name: 'requests neither served nor shed',
    value: failures.length,
    unit: '',
    atMost: 0,
    basis: failures[0]?.slice(0, 300),
  });
  run.report({ name: 'peak memory', value: peakMegabytes(service.pid), unit: 'MB', atMost: 500 });
  run.report({
    name: 'rate afterwards, of the rate before',
    value: (after / before) * 100,
    unit: '%',
    atLeast: 70,
  });
}

/** Only Linux keeps this. */
function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
