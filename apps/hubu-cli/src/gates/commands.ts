import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareGates(program: Command): void {
  program
    .command('approvals')
    .description('list the spends and gated calls that wait for a person')
    .action(run('listApprovals'));
  program
    .command('confirm')
    .description('show a waiting spend or gated call, then confirm or decline it')
    .argument('<item>', 'its id, confirm_url or operation_handle')
    .option('--decline', 'decline it')
    .option('-y, --yes', 'decide without asking')
    .addOption(new Option('--show', 'only show it').conflicts(['decline', 'yes']))
    .action(run('confirm'));
  program
    .command('open')
    .description('sign in to the console with a one-time link')
    .argument('[item]', 'land on this confirm_url or id')
    .option('--print', 'print the link instead of opening a browser')
    .action(lazy(() => import('./open-console'))('openConsole'));
}
