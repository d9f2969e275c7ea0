import { dirname } from 'node:path';
import { MCP_PATH } from '@hubu/contracts/hub';
import { planStack, type StackLayout } from '@hubu/stack';
import { commandFor, forOwnStack, type Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { hubOf, hubuOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { logFile } from './log-stream';
import { settingsFile } from './settings-file';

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

  const own = forOwnStack(cli, home);
  const [link, recovery] = await Promise.all([
    hubOf(own).createSignInLink({}).catch(warnOf(cli, 'No sign-in link could be made.')),
    hubuOf(own).getRecovery({}).catch(warnOf(cli, 'Hubu did not say whether spending is frozen.')),
  ]);
  out.line(toned('good', 'Hubu is ready.'), `Stop it with ${wayToStop}.`);
  out.fields({ ...urls, home, settings: settingsFile(home), logs: dirname(logFile(home, 'up')) });
  if (link) {
    out.text(
      `\nOpen the console. The link works once; "${commandFor(cli, 'open')}" makes another:`,
    );
    out.line(' ', toned('strong', link.url));
  }
  const [step, words] = recovery?.owners.length
    ? ['All spending is frozen after a restore. Next, see what to review:', 'recovery status']
    : ['Next, give an agent a budget and its MCP token:', 'agent add my-agent --budget 20.00'];
  out.text(`\n${step}`);
  out.line(' ', toned('strong', commandFor(cli, words)));
  if (cli.env['npm_lifecycle_event'] === 'start') {
    out.text(`\nTo put hubu on your PATH, run "npm link" in ${process.cwd()}.`);
    out.text('Until then, type "npx hubu" in that folder.');
  }
}

/** A refusal must not stop the stack. */
function warnOf({ out }: Cli, loss: string): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof CliError)) throw error;
    out.warn(`${loss} ${error.message}`);
  };
}
