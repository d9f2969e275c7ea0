import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, wholeNumber } from '../frame/options';

const run = lazy(() => import('./watch'));

export function declareWatch(program: Command): void {
  program
    .command('watch')
    .description('follow budgets and decisions live')
    .addOption(agentOption('only this agent'))
    .option('--currency <code>', 'usd or usdc (default: usd)')
    .option('--events <count>', 'recent decisions to show, up to 10', wholeNumber(1, 10), 5)
    .option('--compact', 'fewer columns, for a narrow pane')
    .option('--once', 'print one snapshot and end')
    .action(run('watch'));
}
