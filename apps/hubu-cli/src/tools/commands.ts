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
