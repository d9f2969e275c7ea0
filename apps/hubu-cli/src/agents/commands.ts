import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, withRecurrence } from '../frame/options';

const run = lazy(() => import('./actions'));
const handOver = lazy(() => import('./hand-over'));

export function declareAgent(program: Command): void {
  const agent = program
    .command('agent')
    .description('add, list, rename, transfer and remove agents');
  withRecurrence(agent.command('add <name>'))
    .description('create an agent with a budget, an API key and an MCP token; safe to repeat')
    .requiredOption(
      '--budget <amount>',
      'the most that it may spend, in all or each period, in USD',
    )
    .action(lazy(() => import('./add-agent'))('addAgent'));
  agent
    .command('list')
    .description('list your agents')
    .option('--all', "every owner's agents (needs the installation's credential)")
    .action(run('listAgents'));
  agent
    .command('rename')
    .description('rename an agent; its ids, budgets and history stay')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .requiredOption('--name <name>', 'the new name')
    .requiredOption('--reason <text>', 'why, for the record')
    .action(run('renameAgent'));
  agent
    .command('history')
    .description("show an agent's renames")
    .addOption(agentOption('the agent').makeOptionMandatory())
    .action(run('showAgentHistory'));
  agent
    .command('transfer <agent>')
    .description('hand an agent, by name or id, to another member; its tokens keep working')
    .requiredOption('--to <email>', 'the member')
    .action(handOver('transferAgent'));
  agent
    .command('remove <agent>')
    .description("revoke an agent's tokens and keys; its budgets and history stay")
    .action(handOver('removeAgent'));
}
