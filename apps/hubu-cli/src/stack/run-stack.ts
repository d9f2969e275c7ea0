import { once } from 'node:events';
import type { StackLayout } from '@hubu/stack';
import { forOwnStack, type Cli } from '../frame/cli';
import { setUpStack } from '../setup/set-up-stack';
import { keepSettings, withSettings } from './home-settings';
import { openStack } from './local-stack';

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

  const notify = (message: string): void => message.split('\n').forEach(cli.out.note);
  const stack = await openStack(layout, withSettings(layout.home, settings), {
    notify,
    signal: signals.signal,
  });
  const own = forOwnStack(cli, layout.home);
  const work = async (): Promise<void> => {
    const unknown = await stack.started;
    for (const name of unknown) cli.out.warn(`${name} is no setting. Check its spelling.`);
    const known = Object.entries(settings).filter(([name]) => !unknown.includes(name));
    keepSettings(layout.home, Object.fromEntries(known));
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
