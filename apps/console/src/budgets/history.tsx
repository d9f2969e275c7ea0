import { harmless } from '@hubu/json';
import type { ReactNode } from 'react';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { formatMoney, personOf } from '../display/format';
import { Panel } from '../display/page';
import { PagedTable } from '../display/table';
import { Amount, Time } from '../display/values';
import { BALANCE_COLUMNS } from './limit-table';

export function Periods({ budgetId }: { budgetId: string }): ReactNode {
  const pages = useHubuPages(
    'listBudgetPeriods',
    { budget_id: budgetId },
    (page) => page.periods,
    LIVE,
  );
  return (
    <Panel title="Periods">
      <PagedTable
        pages={pages}
        rowKey={(period) => period.starting_at}
        empty="No period has begun."
        columns={[
          { label: 'From', cell: (period) => <Time at={period.starting_at} /> },
          {
            label: 'Top-ups',
            cell: ({ top_ups }) =>
              top_ups.map(({ amount, actor, reason }, index) => (
                <div key={index}>
                  {harmless(
                    `${formatMoney(amount)} by ${personOf(actor)}${reason ? `: ${reason}` : ''}`,
                  )}
                </div>
              )),
          },
          { label: 'Limit', kind: 'amount', cell: (period) => <Amount of={period.amount_limit} /> },
          ...BALANCE_COLUMNS,
        ]}
      />
    </Panel>
  );
}

export function Versions({ budgetId }: { budgetId: string }): ReactNode {
  const pages = useHubuPages('getBudgetHistory', { budget_id: budgetId }, (page) => page.versions);
  return (
    <Panel title="Changes to the limit">
      <PagedTable
        pages={pages}
        rowKey={(version) => version.version_id}
        empty="It has not been changed."
        columns={[
          { label: 'When', cell: (version) => <Time at={version.effective_at} /> },
          { label: 'By', cell: (version) => personOf(version.actor) },
          { label: 'Reason', cell: ({ reason }) => reason && harmless(reason) },
          {
            label: 'Limit',
            kind: 'amount',
            cell: (version) => <Amount of={version.amount_limit} />,
          },
        ]}
      />
    </Panel>
  );
}
