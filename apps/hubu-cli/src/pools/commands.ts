import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, withRecurrence } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declarePool(program: Command): void {
  const pool = program.command('pool').description('limits that several agents share');
  withRecurrence(pool.command('create <name>'))
    .description("create a pool; its agents' holds come out of it too")
    .requiredOption('--amount <amount>', 'the limit, such as 500')
    .option('--parent <pool>', 'a pool that also pays for all that this one does')
    .option('--currency <code>', "usd or usdc (default: the parent's, or usd)")
    .action(run('createPool'));
  pool.command('list').description('list pools and what is left of each').action(run('listPools'));
  pool
    .command('add <pool>')
    .description('put an agent in a pool')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .action(run('addMember'));
  pool
    .command('remove <pool>')
    .description('take an agent out of a pool')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .action(run('removeMember'));
  pool.command('delete <pool>').description('retire an empty pool').action(run('deletePool'));
}
