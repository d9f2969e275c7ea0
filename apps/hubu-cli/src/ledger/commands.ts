import type { Command } from 'commander';
import { declareBooks } from '../finance/commands';
import { lazy } from '../frame/lazy';
import { wholeNumber, withAccountFilters, withPaging } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareLedger(program: Command): void {
  const ledger = program
    .command('ledger')
    .description('read, correct, export, close and verify the books');
  withPaging(withAccountFilters(ledger.command('list')))
    .description('list postings, newest first, as hubu-history-v1 JSON')
    .option('--budget-id <id>', 'only this budget, with its coverage (needs --agent)')
    .option('--table', 'print a table instead')
    .action(run('listLedger'));
  withAccountFilters(ledger.command('summary'))
    .description('total the spend by merchant, agent and day')
    .option('--days <count>', 'UTC days of daily totals (default: 30)', wholeNumber(1, 366))
    .action(run('summarizeLedger'));
  ledger
    .command('correct')
    .description("post an adjustment that brings a cost to the provider's bill")
    .requiredOption('--transaction-id <id>', 'the posting, or any correction of it')
    .requiredOption('--amount <amount>', 'the right total, not the difference')
    .requiredOption('--reason <text>', 'what was wrong')
    .requiredOption('--evidence <text>', 'what shows the right total, such as an invoice line')
    .option('--currency <code>', "the posting's currency", 'usd')
    .option('--correction-key <key>', 'repeating a key posts nothing more (default: a new one)')
    .action(run('correctLedger'));
  declareBooks(ledger);
}
