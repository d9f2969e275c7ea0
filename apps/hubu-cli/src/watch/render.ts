import type { WatchEvent, WatchRow, WatchSnapshot } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { allowance, money } from '../terminal/money';
import type { Columns } from '../terminal/output';
import { status } from '../terminal/status';
import { time } from '../terminal/time';

export function renderSnapshot(cli: Cli, snapshot: WatchSnapshot, isCompact = false): void {
  const agentColumns: Columns<WatchRow> = {
    AGENT: (row) => row.name,
    STATE: (row) => status(row.state),
    LEFT: (row) => allowance(cli, row.available),
  };
  const balanceColumns: Columns<WatchRow> = {
    HELD: (row) => money(cli, row.frozen),
    SPENT: (row) => money(cli, row.consumed),
    LIMIT: (row) => (row.budget_id ? allowance(cli, row.limit) : 'no budget'),
  };
  const eventColumns: Columns<WatchEvent> = {
    WHEN: (event) => time(event.created_at)?.slice(isCompact ? 'yyyy-mm-ddT'.length : 0),
    AGENT: (event) => event.agent_name,
    STATUS: (event) => status(event.status),
    AMOUNT: (event) => money(cli, event.settled_cost ?? event.requested),
  };
  const detailColumns: Columns<WatchEvent> = {
    PROVIDER: (event) => event.provider?.display_name,
    DETAIL: detailOf,
  };

  cli.out.table(
    snapshot.rows,
    { ...agentColumns, ...(!isCompact && balanceColumns) },
    'No agents yet.',
  );
  cli.out.line();
  cli.out.table(
    snapshot.recent_events,
    { ...eventColumns, ...(!isCompact && detailColumns) },
    'No recent decisions.',
  );
}

function detailOf({ denial_kind, release_reason, rule_ids }: WatchEvent): string | null {
  if (denial_kind === 'budget') return 'over budget';
  return release_reason ?? (rule_ids.join(', ') || null);
}
