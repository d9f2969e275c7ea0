import type { Command } from 'commander';
import { createRootCommand } from './frame/root-command';

/**
 * Every `commands.ts` is loaded at each start, so it imports only commander and `frame/lazy`.
 * The order here is the order in `hubu --help`.
 */
const groups: Record<string, ((program: Command) => void)[]> = {
  'Run the stack:': [],
  'Agents and access:': [],
  'Rules and money:': [],
  'History:': [],
  'Providers and artifacts:': [],
  'Support:': [],
};

export function createProgram(): Command {
  const program = createRootCommand();
  for (const [heading, declarations] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  return program.helpCommand(true);
}
