import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption } from '../frame/options';

const run = lazy(() => import('./recovery'));

export function declareBackups(program: Command): void {
  const prefix = (): Option =>
    new Option('--prefix <name>', "starts each PostgreSQL database's name").default('hubu');
  program
    .command('backup <folder>')
    .description("copy the stack's databases, keys and images to a new folder, while it runs")
    .action(lazy(() => import('./backup'))('backup'));
  program
    .command('restore <folder>')
    .description('restore a backup into a new home; spending stays frozen until "hubu recovery"')
    .option('--postgres <url>', 'restore to this PostgreSQL server instead of SQLite')
    .addOption(prefix())
    .action(lazy(() => import('./restore'))('restore'));
  program
    .command('move-to-postgres <url>')
    .description('move a stopped stack from SQLite to a PostgreSQL server')
    .addOption(prefix())
    .action(lazy(() => import('./move'))('moveToPostgres'));

  const recovery = program.command('recovery').description('bring a restored stack back into use');
  recovery
    .command('status')
    .description('show the gap to book and the credentials to review')
    .action(run('showRecovery'));
  recovery
    .command('book')
    .description('post spend that the restored ledger lacks')
    .addOption(agentOption('who spent it').makeOptionMandatory())
    .requiredOption('--amount <amount>', 'what was billed')
    .requiredOption('--merchant <name>', 'who was paid')
    .requiredOption('--evidence <text>', 'what shows it, such as an invoice line')
    .option('--at <time>', 'when, which picks the budget and its period (default: now)')
    .option('--currency <code>', "the budget's currency", 'usd')
    .option('--key <key>', 'repeating a key posts nothing more (default: a new one)')
    .action(run('bookLostSpend'));
  recovery
    .command('finish')
    .description("lift the restore's freeze")
    .requiredOption('--gap-booked', 'all that was spent after the backup is now in the ledger')
    .requiredOption('--credentials-reviewed', 'all that was revoked since is revoked again')
    .option('--owner <id>', 'only this owner (default: all)')
    .action(run('finishRecovery'));
}
