import type { Budget, BudgetPeriod, TargetWarning } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import type { Cell } from '../terminal/cell';
import { allowance, money } from '../terminal/money';
import type { Columns } from '../terminal/output';
import { status } from '../terminal/status';
import { time } from '../terminal/time';

type Amounts = Omit<BudgetPeriod, 'top_ups'>;
type Limit = Omit<Budget, 'agent_id'>;

export function amountColumns(cli: Cli): Columns<Amounts> {
  return {
    LIMIT: (row) => allowance(cli, row.amount_limit),
    SPENT: (row) => money(cli, row.consumed_amount),
    HELD: (row) => money(cli, row.frozen_amount),
    LEFT: (row) => allowance(cli, row.remaining_amount),
  };
}

export function amountFields(cli: Cli, limit: Limit): Record<string, Cell> {
  const toppedUp = limit.recurrence?.top_up_amount;
  return {
    Limit: allowance(cli, limit.amount_limit),
    'Of which top-ups': toppedUp && toppedUp.units !== '0' ? allowance(cli, toppedUp) : null,
    Spent: money(cli, limit.consumed_amount),
    Held: money(cli, limit.frozen_amount),
    Left: allowance(cli, limit.remaining_amount),
    Resets: resetsAt(limit),
  };
}

export function resetsAt({ recurrence }: Limit): string | null {
  if (!recurrence) return null;
  const { period_ending_before, every, timezone } = recurrence;
  return `${time(period_ending_before)} (each ${every} in ${timezone})`;
}

export function printBudget(cli: Cli, budget: Budget, warnings: TargetWarning[] = []): void {
  cli.out.fields({
    Budget: `${budget.budget_id} (revision ${budget.current_revision})`,
    Agent: budget.agent_id,
    Status: status(budget.status),
    ...amountFields(cli, budget),
    From: time(budget.starting_at),
    Until: time(budget.ending_before),
  });
  for (const { message } of warnings) cli.out.warn(message);
}
