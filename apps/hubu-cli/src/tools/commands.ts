import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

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
  const review = lazy(() => import('./review'));
  tool
    .command('review [namespace]')
    .description('list the tools that wait, as they may be priced or switched-off ones renamed')
    .action(review('reviewTools'));
  tool
    .command('allow')
    .description('let waiting tools run as they are')
    .argument('<name...>', 'a tool, or a namespace for all of its tools that look like no other')
    .action(review('allowTools'));
}

function declareToolPrice(tool: Command): void {
  tool
    .command('price')
    .description("put a tool under the calling agent's policy and budget, or list those that are")
    .argument('[tool]', 'its full name, NAMESPACE__TOOL')
    .argument('[amount]', 'USD for each call')
    .option('--free-errors', 'charge nothing when the tool answers with an error')
    .option('--remove', 'make the tool free again')
    .action(lazy(() => import('./tool-price'))('priceTool'));
}
