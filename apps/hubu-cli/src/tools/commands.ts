import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { declareToolPrice } from '../prices/commands';

const run = lazy(() => import('./actions'));

export function declareTool(program: Command): void {
  const tool = program
    .command('tool')
    .description("list the hub's tools, switch them on or off, and price them");
  tool
    .command('list')
    .description('list every tool, with whether it is on')
    .option('--disabled', 'only those that are off')
    .action(run('listTools'));
  tool
    .command('disable <tool>')
    .description('switch a tool off for everyone, at once')
    .action(run('disableTool'));
  tool.command('enable <tool>').description('switch a tool back on').action(run('enableTool'));
  declareToolPrice(tool);
}
