import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

const runClose = lazy(() => import('./close'));

const ZONE_HELP = "whose months and days (default: this machine's)";

function withRange(command: Command): Command {
  return command
    .addOption(
      new Option('--month <month>', 'such as 2030-01 (default: this one)').conflicts([
        'from',
        'before',
      ]),
    )
    .option('--since, --from <time>', 'or from a date or time on, or from as long ago as 30d')
    .option('--until, --before <time>', 'up to but not including a date or time')
    .option('--timezone <zone>', ZONE_HELP);
}

export function declareReport(program: Command): void {
  withRange(program.command('report'))
    .description('total spend by agent, pool, provider, model or day')
    .addOption(
      new Option('--by <what>', 'what each row is')
        .choices(['agent', 'pool', 'provider', 'model', 'day'])
        .default('agent'),
    )
    .option('--daily', 'split each row by day too')
    .action(lazy(() => import('./report'))('report'));
}

export function declareBooks(ledger: Command): void {
  withRange(ledger.command('export'))
    .description('write the postings as CSV or JSON Lines')
    .addOption(
      new Option('--format <format>', 'csv, or jsonl with --json or for a .jsonl file').choices([
        'csv',
        'jsonl',
      ]),
    )
    .addOption(
      new Option('--class <class>', 'only this kind of spend').choices(['real', 'sandbox', 'mock']),
    )
    .option('-o, --output <file>', 'where to write it (default: standard output)')
    .option('--force', 'replace the file if it exists')
    .action(lazy(() => import('./export'))('exportLedger'));
  ledger
    .command('close <month>')
    .description("compare a month with the providers' invoices, and pin its totals")
    .option('--invoice <provider=amount...>', "a provider's bill, such as openai=120.50")
    .option('--currency <code>', 'of the invoices', 'usd')
    .option('--timezone <zone>', ZONE_HELP)
    .option('--dry-run', 'compare, and pin nothing')
    .action(runClose('closeMonth'));
  ledger
    .command('reopen <month>')
    .description('undo the closing of a month that is still running')
    .action(runClose('reopenMonth'));
  ledger
    .command('verify')
    .description('recompute the hash chain and every balance')
    .option('--head <head>', 'also check a head that an earlier run printed')
    .action(lazy(() => import('./verify'))('verifyLedger'));
}
