import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { withApprovalTerms } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareGates(program: Command): void {
  program
    .command('approvals')
    .description('list the spends and gated calls that wait for a person')
    .action(run('listApprovals'));
  withApprovalTerms(program.command('confirm'))
    .description('show a waiting spend or gated call, then confirm or decline it')
    .argument('<item>', 'its id, confirm_url or operation_handle')
    .addOption(new Option('--decline', 'decline it').conflicts(['amount', 'for']))
    .option('-y, --yes', 'decide without asking')
    .addOption(new Option('--show', 'only show it').conflicts(['decline', 'yes', 'amount', 'for']))
    .action(run('confirm'));
  program
    .command('open')
    .description('sign in to the console with a one-time link')
    .argument('[item]', 'land on this confirm_url or id')
    .option('--print', 'print the link instead of opening a browser')
    .action(lazy(() => import('./open-console'))('openConsole'));
}
