import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./save'));

export function declareArtifact(program: Command): void {
  program
    .command('artifact')
    .description('get what an execution made')
    .command('save')
    .description('save an artifact as a file, checked against its digest')
    .argument('<artifact-id>', 'from a tool result or "hubu execution show"')
    .argument('[path]', 'a file, a folder, or - for standard output', '.')
    .option('-o, --output <path>', 'the same as [path]')
    .option('--force', 'replace the file if it exists')
    .action(run('saveArtifact'));
}
