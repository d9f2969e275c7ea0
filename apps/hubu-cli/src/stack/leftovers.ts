import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isFileLocked } from '@hubu/file-lock';
import { SERVICES } from '@hubu/stack';
import { CliError } from '../frame/cli-error';
import { finishingWork, STOP_DEADLINE_MS } from './supervise';

/** A service holds this for as long as its process lives. */
export function serviceLockFile(home: string, app: string): string {
  return join(home, `${app}.lock`);
}

/**
 * The services of a `hubu up` that was killed stop by themselves, once their work is done. Waits
 * for that, and gives whether there were any.
 */
export async function awaitLeftovers(
  home: string,
  notify: (message: string) => void,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + STOP_DEADLINE_MS;
  const isRunning = (app: string): boolean => isFileLocked(serviceLockFile(home, app));
  const running = SERVICES.map(({ app }) => app).filter(isRunning);
  for (const app of running) {
    if (isRunning(app)) notify(finishingWork(app));
    while (isRunning(app)) {
      if (signal?.aborted || performance.now() > deadline) {
        throw new CliError(
          `${app} is still running from an earlier "hubu up".`,
          `Try again shortly, or end the process that holds ${serviceLockFile(home, app)}.`,
        );
      }
      await sleep(25);
    }
  }
  return running.length > 0;
}
