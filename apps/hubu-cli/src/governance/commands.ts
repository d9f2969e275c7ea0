import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { withAccountFilters, withPaging } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareGovernance(program: Command): void {
  const governance = program
    .command('governance')
    .description('see what was allowed, denied, escalated and reconciled');
  const read = (name: string, description: string): Command =>
    withAccountFilters(governance.command(name))
      .description(description)
      .option('--categories <list>', 'stages, separated by commas, such as human_resolution')
      .option('--outcomes <list>', 'outcomes, separated by commas, such as automatic_deny')
      .option(
        '--occurred-from <time>',
        'an RFC 3339 time, a date for midnight UTC, or as long ago as 30d',
      )
      .option('--occurred-before <time>', 'the first moment to leave out')
      .option('--snapshot <token>', 'read as of an earlier answer, with the same filters');
  read('summary', 'count each stage, and show the backlog').action(run('showSummary'));
  withPaging(read('records', 'list the facts behind the summary'), 200).action(run('listRecords'));
  read('record <record-id>', 'print one fact with its explanation, as JSON').action(
    run('showRecord'),
  );
}
