import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareFreeze(program: Command): void {
  const withSubject = (name: string): Command =>
    program
      .command(name)
      .addOption(agentOption('only this agent'))
      .addOption(new Option('--pool <pool>', 'only this pool').conflicts('agentId'));
  withSubject('freeze')
    .description('stop all new spending at once; work in flight still settles')
    .option('--reason <text>', 'why, for the record')
    .action(run('freeze'));
  withSubject('unfreeze').description('lift a freeze').action(run('unfreeze'));
  program
    .command('freezes')
    .description('list what is frozen')
    .option('--all', 'include lifted freezes')
    .action(run('listFreezes'));
}
