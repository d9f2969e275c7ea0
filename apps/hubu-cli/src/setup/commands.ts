import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

export function declareInit(program: Command): void {
  program
    .command('init')
    .description('set up running services: the hub, a starter policy, the credentials between them')
    .option('--first-link', 'print a sign-in link, if this home has never been signed in')
    .action(lazy(() => import('./init'))('init'));
}
