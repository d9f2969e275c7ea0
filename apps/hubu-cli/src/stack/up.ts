import { fork } from 'node:child_process';
import { once } from 'node:events';
import { commandFor, type Cli } from '../frame/cli';
import { announce } from './announce';
import { PORT_SETTING } from './environment';
import { readLayout, type LayoutOptions } from './layout';
import { withStack } from './run-stack';

interface UpOptions extends LayoutOptions {
  detach?: boolean;
  /** This is the process that `--detach` started. */
  background?: boolean;
}

export async function up(cli: Cli, options: UpOptions): Promise<void> {
  const layout = readLayout(cli, options);
  if (options.detach && !options.background) {
    if (await startInBackground()) await announce(cli, layout, `"${commandFor(cli, 'down')}"`);
    return;
  }
  const settings = options.port ? { ...cli.env, [PORT_SETTING]: `${layout.port}` } : cli.env;
  await withStack(cli, layout, settings, async (_, interrupted) => {
    if (options.background) process.send?.('ready', () => undefined);
    else await announce(cli, layout, 'Ctrl-C');
    return interrupted;
  });
}

/** Runs this command again in a session of its own, and stays until it is ready or has failed. */
async function startInBackground(): Promise<boolean> {
  const child = fork(__filename, [...process.argv.slice(2), '--background'], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  child.stderr?.pipe(process.stderr);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill());

  const [outcome] = await Promise.race([once(child, 'message'), once(child, 'close')]);
  if (outcome !== 'ready') {
    process.exitCode = outcome || 1;
    return false;
  }
  child.stderr?.destroy();
  child.disconnect();
  child.unref();
  return true;
}
