import { Argument, Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { CLIENT_NAMES } from './clients/names';

const run = lazy(() => import('./actions'));

export function declareConnect(program: Command): void {
  withClient(program.command('connect'))
    .description("add Hubu to an MCP client's config, as one of your agents")
    .requiredOption('--agent <agent>', 'the agent that the client acts as, by name or id')
    .option('--models', "also put its model calls under the agent's budget (not cursor or vscode)")
    .action(run('connect'));
  withClient(program.command('disconnect'))
    .description('undo "hubu connect", and revoke the token that it made')
    .action(run('disconnect'));
}

function withClient(command: Command): Command {
  const scope = new Option(
    '--scope <scope>',
    "this folder's config or your own (default: user for codex and opencode, else project)",
  );
  return command
    .addArgument(new Argument('<client>', 'the MCP client').choices(CLIENT_NAMES))
    .addOption(scope.choices(['project', 'user']))
    .option('--dry-run', 'print what would change, and change nothing');
}
