import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { withWindow } from '../frame/options';

const run = lazy(() => import('./actions'));
const runTarget = lazy(() => import('./spending-targets'));

export function declareUser(program: Command): void {
  const user = program.command('user').description('list and select owners; set spending targets');
  user.command('list').description("list the installation's owners").action(run('listUsers'));
  user
    .command('select')
    .description("choose the owner that the installation's credential acts as")
    .argument('<user>', 'a username or id')
    .action(run('selectUser'));

  const target = user
    .command('spending-target')
    .description('get a warning when budgets add up to more than you meant to spend');
  withWindow(target.command('set'))
    .description('set a target, which never blocks a spend')
    .requiredOption('--amount <amount>', 'the target in USD, such as 100.00')
    .action(runTarget('setTarget'));
  target
    .command('show')
    .description('show targets, and how much of each is allocated to budgets')
    .option('--all', 'include expired and revoked targets')
    .action(runTarget('showTargets'));
  target
    .command('revoke')
    .description('revoke a target')
    .requiredOption('--target-id <id>', 'the target')
    .action(runTarget('revokeTarget'));
}
