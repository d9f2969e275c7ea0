import type { Budget } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useAgents } from '../agent-names/use-agents';
import { useHubu } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { formatTime } from '../display/format';
import { To } from '../display/link';
import { Page, Panel } from '../display/page';
import { Queried } from '../display/queried';
import { FreezeNotice } from '../freezes/freezes';
import { BudgetActions } from './budget-actions';
import { BudgetMeter, presentPeriod } from './budget-meter';
import { Periods, Versions } from './history';
import { PoolMembers } from './pool-members';
import { usePools } from './use-limits';

/** A budget or a pool. Notifications link here. */
export default function BudgetPage(): ReactNode {
  const { id: budget_id = '' } = useParams();
  const query = useHubu('getBudgetHistory', { budget_id, limit: 1 }, LIVE);
  const { data: pools } = usePools();
  const { nameOf } = useAgents();
  const budget = query.data?.current_budget;
  const pool = pools?.find(({ pool_id }) => pool_id === budget_id);
  const parent = pools?.find(({ pool_id }) => pool_id === pool?.parent_id);
  const owner = budget?.agent_id && `Budget of ${nameOf(budget.agent_id)}`;

  return (
    <Page
      title={pool ? `Pool ${harmless(pool.name)}` : (owner ?? (budget ? 'Pool' : 'Budget'))}
      parent={{ label: 'Budgets and pools', path: '/budgets' }}
      actions={budget && <BudgetActions budget={budget} />}
    >
      <Queried query={query}>
        {({ current_budget: shown }) => (
          <>
            <FreezeNotice subjectId={shown.agent_id ?? budget_id} />
            <Panel
              title={shown.recurrence ? `Balance ${presentPeriod(shown.recurrence)}` : 'Balance'}
              actions={
                shown.agent_id ? (
                  <To path={`/agents/${shown.agent_id}`}>The agent</To>
                ) : (
                  parent && (
                    <To path={`/budgets/${parent.pool_id}`}>Inside {harmless(parent.name)}</To>
                  )
                )
              }
            >
              <BudgetMeter budget={shown} />
              <Text size="sm" c="dimmed">
                {lifeOf(shown)}
              </Text>
            </Panel>
            {pool && <PoolMembers pool={pool} />}
            {shown.recurrence && <Periods budgetId={budget_id} />}
            <Versions budgetId={budget_id} />
          </>
        )}
      </Queried>
    </Page>
  );
}

function lifeOf({ starting_at, ending_before, recurrence }: Budget): string {
  const end = ending_before ? ` until ${formatTime(ending_before)}` : ', with no end';
  const reset = recurrence
    ? ` Resets ${formatTime(recurrence.period_ending_before)}, by the calendar of ${recurrence.timezone}.`
    : '';
  return `From ${formatTime(starting_at)}${end}.${reset}`;
}
