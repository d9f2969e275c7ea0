import { once } from 'node:events';
import type { StackLayout } from '@hubu/stack';
import { forOwnStack, type Cli } from '../frame/cli';
import { setUpStack } from '../setup/set-up-stack';
import { openStack } from './local-stack';
import { rememberStorage, withStorage } from './storage';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Starts a stack, sets it up, runs `use`, and stops it however that ends. A signal ends it at any
 * point; repeats are ignored, because npm passes on a Ctrl-C that the terminal has already sent.
 */
export async function withStack(
  cli: Cli,
  layout: StackLayout,
  settings: NodeJS.ProcessEnv,
  use: (own: Cli, interrupted: Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const signals = new AbortController();
  const interrupted = once(signals.signal, 'abort');
  const interrupt = (): void => signals.abort();
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  // The services must outlive a closed terminal or pipe for long enough to stop in order.
  process.stderr.on('error', () => undefined);

  const stack = await openStack(layout, withStorage(layout.home, settings), (message) =>
    message.split('\n').forEach(cli.out.note),
  );
  const own = forOwnStack(cli, layout.home);
  const work = async (): Promise<void> => {
    await stack.started;
    rememberStorage(layout.home, settings);
    if (signals.signal.aborted) return;
    await setUpStack(own);
    if (!signals.signal.aborted) await use(own, interrupted);
  };
  try {
    await Promise.race([work(), interrupted]);
  } finally {
    await stack.stop();
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
