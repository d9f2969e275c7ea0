import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, wholeNumber } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareToken(program: Command): void {
  const token = program.command('token').description('create, list and revoke MCP tokens');
  token
    .command('create')
    .description('create a token for the MCP endpoint, shown once')
    .option('--role <role>', 'reader, user, admin or owner', 'user')
    .option('--name <name>', 'a label to tell it by')
    .option(
      '--rate-limit <count>',
      'the most requests that it may send in a minute',
      wholeNumber(1),
    )
    .addOption(agentOption('bind it to this agent'))
    .option(
      '--trust-client-approval',
      "run gated tools on your client's own prompt, with no confirmation at the hub",
    )
    .action(run('createToken'));
  token
    .command('list')
    .description('list live tokens')
    .addOption(agentOption('only those of this agent'))
    .action(run('listTokens'));
  token
    .command('revoke')
    .description('revoke a token and end its sessions')
    .argument('<token-id>', 'from "hubu token list"')
    .action(run('revokeToken'));
}
