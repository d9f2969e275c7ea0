import { InvalidArgumentError, Option, type Command } from 'commander';

/** Parses a whole number between `least` and `most`. */
export function wholeNumber(least: number, most = 2 ** 31 - 1): (text: string) => number {
  return (text) => {
    const value = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** Both spellings take a name or an id, and arrive as `agentId`. */
export function agentOption(description: string): Option {
  return new Option('--agent, --agent-id <agent>', `${description}, by name or id`);
}

export interface PageOptions {
  limit?: number;
  cursor?: string;
}

export function withPaging(command: Command, most = 100): Command {
  return command
    .option('--limit <count>', `rows in a page, up to ${most} (default: 50)`, wholeNumber(1, most))
    .option('--cursor <cursor>', "the previous page's next_cursor, with the same filters");
}

export interface AccountFilterOptions {
  agentId?: string;
  accountId?: string;
}

export function withAccountFilters(command: Command): Command {
  return command
    .addOption(agentOption('only this agent'))
    .option('--account-id <id>', 'only this account');
}

export interface WindowOptions {
  startingAt?: string;
  endingBefore?: string;
}

export function withWindow(command: Command): Command {
  return command
    .option('--starting-at <time>', 'an RFC 3339 time, or a date for midnight UTC (default: now)')
    .option('--ending-before <time>', 'the first moment outside the window (default: no end)');
}
