import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareLogin(program: Command): void {
  program
    .command('login')
    .description('sign in to a hub that runs elsewhere, and work there as that member')
    .argument('<url>', "a sign-in link, an invitation's link, or the hub's address")
    .option('--email <email>', 'sign in with a password, from a prompt or standard input')
    .option('--hub <slug>', 'with --email, if it opens several hubs')
    .option('--allow-http', 'accept plain http to another machine, on a network that you trust')
    .action(run('login'));
  program
    .command('logout')
    .description('end the session that "hubu login" opened')
    .action(run('logout'));
}
