import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareRegister(program: Command): void {
  const register = program.command('register').description('register an owner or an agent');
  register
    .command('human')
    .description('create an owner and select them')
    .requiredOption('--username <username>', '3 to 32 lower-case letters, digits and hyphens')
    .requiredOption('--display-name <name>', 'the name to show')
    .option('--email <email>', 'their email address')
    .action(run('registerHuman'));
  register
    .command('agent')
    .description('register an identity alone ("hubu agent add" also gives a budget and a token)')
    .option('--name <name>', "the agent's name (default: this folder's)")
    .option('--version <label>', 'the version of the agent', 'dev')
    .option('--dry-run', 'show the fingerprinted envelope, and register nothing')
    .action(run('registerAgent'));
  register
    .command('guidance')
    .description('print the registration protocol as JSON')
    .action(run('showGuidance'));
}
