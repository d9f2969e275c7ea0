import { dirname } from 'node:path';
import { MCP_PATH } from '@hubu/contracts/hub';
import { planStack, type StackLayout } from '@hubu/stack';
import { commandFor, forOwnStack, type Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { hubOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { logFile } from './log-stream';

/** Says where a stack that is ready listens, and what to do next. */
export async function announce(cli: Cli, layout: StackLayout, wayToStop: string): Promise<void> {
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

  const link = await signInLink(forOwnStack(cli, home));
  out.line(toned('good', 'Hubu is ready.'), `Stop it with ${wayToStop}.`);
  out.fields({ ...urls, home, logs: dirname(logFile(home, 'up')) });
  if (link) {
    out.text(
      `\nOpen the console. The link works once; "${commandFor(cli, 'open')}" makes another:`,
    );
    out.line(' ', toned('strong', link));
  }
  out.text('\nNext, give an agent a budget and its MCP token:');
  out.line(' ', toned('strong', commandFor(cli, 'agent add my-agent --budget 20.00')));
  if (cli.env['npm_lifecycle_event'] === 'start') {
    out.text(`\nTo put hubu on your PATH, run "npm link" in ${process.cwd()}.`);
    out.text('Until then, type "npx hubu" in that folder.');
  }
}

/** A refusal must not stop the stack. */
async function signInLink(cli: Cli): Promise<string | undefined> {
  try {
    return (await hubOf(cli).createSignInLink({})).url;
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    cli.out.warn(`No sign-in link could be made. ${error.message}`);
    return undefined;
  }
}
