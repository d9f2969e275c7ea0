import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareHub(program: Command): void {
  const hub = program.command('hub').description('create, switch between and hand over hubs');
  hub
    .command('show')
    .description('show the hub that you are signed in to, and its endpoints')
    .action(run('showHub'));
  hub
    .command('list')
    .description("list this installation's hubs (operator)")
    .action(run('listHubs'));
  hub
    .command('create <slug>')
    .description('create a hub for the selected Hubu owner (operator)')
    .option('--name <name>', 'what people see')
    .option('--owner-email <email>', "its owner's email")
    .action(run('createHub'));
  hub
    .command('use <slug>')
    .description("sign this command in as that hub's owner (operator)")
    .action(run('useHub'));
  hub
    .command('transfer <email>')
    .description('make another member the owner; you stay as an admin')
    .action(run('transferHub'));
}
