import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LOCK_VARIABLE, StartError } from '@hubu/service';
import { planStack, prepareSecrets, secretsFolder, type StackLayout } from '@hubu/stack';
import { CliError } from '../frame/cli-error';
import { profilePath, readProfile, updateProfile } from '../services/profile';
import { environmentFor } from './environment';
import { findSupervisor, lockHome } from './home-lock';
import { awaitLeftovers, serviceLockFile } from './leftovers';
import { logFile, openLog } from './log-stream';
import { requirePosix } from './platform';
import { checkPorts } from './ports';
import { supervise } from './supervise';

export interface LocalStack {
  /** Resolves when every service listens, with the names that none of them knows as a setting. */
  started: Promise<string[]>;
  stop(): Promise<void>;
}

/** Takes the home, and starts its services side by side. The caller must stop what it is given. */
export async function openStack(
  layout: StackLayout,
  env: NodeJS.ProcessEnv,
  { notify, signal }: { notify(message: string): void; signal: AbortSignal },
): Promise<LocalStack> {
  requirePosix();
  const { home } = layout;
  const plan = planStack(layout);
  refuseRemoteProfile(home);
  // The services inherit this, so their databases and artifacts are private too.
  process.umask(0o077);
  mkdirSync(home, { recursive: true });
  const unlock = lockHome(home) ?? refuseSecondStack(home);
  try {
    await awaitLeftovers(home, notify, signal);
    await checkPorts(plan);
    updateProfile(home, prepareSecrets(secretsFolder(home), plan));
  } catch (error) {
    unlock();
    throw error instanceof StartError ? new CliError(error.message) : error;
  }

  const ownLog = openLog(logFile(home, 'up'));
  const record = (message: string): void => {
    ownLog.write(`${new Date().toISOString()} ${message}\n`);
    notify(message);
  };
  const services = plan.map((service) => {
    const { app, folder } = service;
    const log = openLog(logFile(home, app));
    const file = join(__dirname, '..', app, 'main.js');
    mkdirSync(folder, { recursive: true });
    const own = { ...environmentFor(service, env), [LOCK_VARIABLE]: serviceLockFile(home, app) };
    const program = { name: app, file, folder, env: own, log };
    return { app, log, ...supervise(program, record) };
  });

  return {
    started: Promise.all(
      services.map(async ({ app, started }) => {
        const start = await started;
        if (typeof start !== 'string') return start.unknownSettings;
        throw new CliError(`${app} did not start:\n${start}`, `Its log is ${logFile(home, app)}.`);
      }),
    ).then((names) => names.flat()),
    async stop() {
      // Callers go first, so that work under way can still be settled.
      for (const { stop, log } of services.toReversed()) await stop().then(log.close);
      await ownLog.close();
      unlock();
    },
  };
}

function refuseRemoteProfile(home: string): void {
  const { hubu_url, hub_url, signed_in_as } = readProfile(home);
  const url = hubu_url ?? hub_url;
  if (!url || (signed_in_as === undefined && /^http:\/\/(127\.0\.0\.1|localhost):/.test(url)))
    return;
  throw new CliError(
    `${profilePath(home)} holds the credentials for ${url}, which a local stack would replace.`,
    'Give the local stack a home of its own with --home DIR.',
  );
}

function refuseSecondStack(home: string): never {
  const pid = findSupervisor(home);
  throw new CliError(
    `A stack is already running from ${home}${pid ? ` (process ${pid})` : ''}.`,
    'Use it, stop it with "hubu down", or start another with --home DIR --port N.',
    { code: 'already_running' },
  );
}
