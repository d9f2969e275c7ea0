import { fork } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { MCP_PATH } from '@hubu/contracts/hub';
import { planStack, type StackLayout } from '@hubu/stack';
import type { Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { hubOf } from '../frame/services';
import { toned } from '../terminal/cell';
import { readLayout, type LayoutOptions } from './layout';
import { logFile } from './log-stream';
import { withStack } from './run-stack';

interface UpOptions extends LayoutOptions {
  detach?: boolean;
  /** This is the process that `--detach` started. */
  background?: boolean;
}

export async function up(cli: Cli, options: UpOptions): Promise<void> {
  const layout = readLayout(cli.home, options);
  if (options.detach && !options.background) {
    if (await startInBackground()) await announce(cli, layout, `"${command(cli, 'down')}"`);
    return;
  }
  await withStack(cli, layout, cli.env, async (_, interrupted) => {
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

async function announce(cli: Cli, layout: StackLayout, wayToStop: string): Promise<void> {
  const { out, home } = cli;
  const urls = Object.fromEntries(
    planStack(layout).map(({ name, url }) =>
      name === 'hub' ? ['mcp', `${url}${MCP_PATH}`] : [name, url],
    ),
  );
  if (cli.globals.json) {
    const { hubu, gongbu = null, mcp } = urls;
    return out.text(JSON.stringify({ hubu, gongbu, mcp }));
  }

  const link = layout.without.includes('hub') ? undefined : await signInLink(cli);
  out.line(toned('good', 'Hubu is ready.'), `Stop it with ${wayToStop}.`);
  out.fields({ ...urls, home, logs: dirname(logFile(home, 'up')) });
  if (link) {
    out.text(`\nOpen the console. The link works once; "${command(cli, 'open')}" makes another:`);
    out.line(' ', toned('strong', link));
  }
  out.text('\nNext, give an agent a budget and its MCP token:');
  out.line(' ', toned('strong', command(cli, 'agent add my-agent --budget 20.00')));
  if (cli.env['npm_lifecycle_event'] === 'start') {
    out.text(`\nTo put hubu on your PATH, run "npm link" in ${process.cwd()}.`);
    out.text('Until then, type "npx hubu" in that folder.');
  }
}

/** Asks this stack, whatever addresses the shell holds. A refusal must not stop it. */
async function signInLink(cli: Cli): Promise<string | undefined> {
  const own = { ...cli, env: {}, globals: { ...cli.globals, url: undefined } };
  try {
    return (await hubOf(own).createSignInLink({})).url;
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    cli.out.warn(`No sign-in link could be made. ${error.message}`);
    return undefined;
  }
}

/** A command to copy, which finds this home from another terminal too. */
function command({ globals, home, env }: Cli, words: string): string {
  if (!globals.home && !env['HUBU_HOME']) return `hubu ${words}`;
  const quoted = /^[\w./-]+$/.test(home) ? home : `'${home.replaceAll("'", `'\\''`)}'`;
  return `hubu ${words} --home ${quoted}`;
}
