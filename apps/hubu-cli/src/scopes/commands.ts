import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareScope(program: Command): void {
  const scope = program.command('scope').description('register what your own executors do');
  scope
    .command('add')
    .description('register a scope; write each part as ID or ID="Display name"')
    .requiredOption('--provider <part>', 'who does the work, such as provider:acme')
    .requiredOption('--executor <part>', 'who claims the hold, such as executor:acme:worker')
    .requiredOption('--capability <part>', 'the kind of work, such as capability:search')
    .requiredOption('--billing-merchant <part>', 'who sends the bill, such as merchant:acme')
    .action(run('addScope'));
  scope.command('list').description('list built-in scopes and your own').action(run('listScopes'));
}
