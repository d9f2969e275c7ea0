import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MCP_PATH } from '@hubu/contracts/hub';
import type { Engine } from '@hubu/database';
import {
  planStack,
  PORT_COUNT,
  prepareSecrets,
  secretsFolder,
  type ServiceName,
} from '@hubu/stack';
import type { AddedAgent } from '@hubu/workflows';
import { createTestDatabase } from '../databases';
import { freePort } from '../free-port';
import { scratchFolder } from '../scratch';
import { startService, type ServiceProcess } from '../service-process';
import { runCli, runCliJson, type CliOptions, type CliResult } from './run-cli';

type Settings = Partial<Record<ServiceName, NodeJS.ProcessEnv>>;

export interface StackOptions {
  engine?: Engine;
  /** A new folder unless given. It may hold the data and secrets of an earlier stack. */
  home?: string;
  /** The server for the `postgresql` engine, if not the test run's. */
  postgresUrl?: string;
  without?: ServiceName[];
  /** Engram is left out unless a test asks for it, since each service costs time to start. */
  engram?: boolean;
  /** False leaves `hubu init` to the test. */
  setUp?: boolean;
  /** Settings over the stack's own. A function sees the addresses, so it can put a proxy between. */
  env?: Settings | ((urls: Record<ServiceName, string>) => Settings | Promise<Settings>);
}

export type { AddedAgent };

/** Nothing restarts a service that a test stops: `stack.gongbu.stop('SIGKILL')`, `.restart()`. */
export interface Stack extends Record<ServiceName, ServiceProcess> {
  home: string;
  mcpUrl: string;
  /** The operator's addresses and secrets. */
  profile: Record<
    | `${ServiceName}_url`
    | `hubu_${'auth' | 'approval' | 'reconciliation'}_token`
    | `${'gongbu' | 'engram' | 'hub'}_operator_token`
    | 'hub_credential',
    string
  >;
  cli(args: string[], options?: CliOptions): Promise<CliResult>;
  cliJson<Result = Record<string, unknown>>(args: string[], options?: CliOptions): Promise<Result>;
  addAgent(name: string, budget?: string): Promise<AddedAgent>;
  stop(): Promise<void>;
}

/** Runs the built services as `hubu up` lays them out, and sets them up with the real `hubu init`. */
export async function startStack(options: StackOptions = {}): Promise<Stack> {
  const {
    engine = 'sqlite',
    postgresUrl,
    setUp = true,
    env = {},
    home = scratchFolder(),
  } = options;
  const without = (options.without ?? []).concat(options.engram ? [] : ['engram']);
  const plan = planStack({ home, port: await freePort(PORT_COUNT), without });
  const profileFile = join(home, 'profile.json');
  writeFileSync(profileFile, JSON.stringify(prepareSecrets(secretsFolder(home), plan)), {
    mode: 0o600,
  });
  const urls = Object.fromEntries(plan.map(({ name, url }) => [name, url]));
  const extra = typeof env === 'function' ? await env(urls as Record<ServiceName, string>) : env;

  const services = {} as Record<ServiceName, ServiceProcess>;
  const starts = plan.map(async ({ name, app, prefix, port, folder, settings }) => {
    mkdirSync(folder, { recursive: true });
    if (engine === 'postgresql') {
      settings[`${prefix}_DATABASE_URL`] = await createTestDatabase(engine, postgresUrl);
    }
    services[name] = await startService(app, { ...settings, ...extra[name] }, { folder, port });
  });
  const stop = async (): Promise<void> => {
    await Promise.allSettled(starts);
    await Promise.all(Object.values(services).map((service) => service.stop('SIGKILL')));
  };
  try {
    await Promise.all(starts);
    if (setUp) await runCliJson(home, ['init']);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    ...services,
    home,
    mcpUrl: `${services.hub.url}${MCP_PATH}`,
    profile: JSON.parse(readFileSync(profileFile, 'utf8')),
    cli: (...args) => runCli(home, ...args),
    cliJson: (...args) => runCliJson(home, ...args),
    addAgent: (name, budget = '20.00') =>
      runCliJson(home, ['agent', 'add', name, '--budget', budget]),
    stop,
  };
}
