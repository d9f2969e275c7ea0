import type { SpendRequest } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAgents } from '../agent-names/use-agents';
import type { Pages } from '../api/use-pages';
import { AgentWords } from '../display/agent-text';
import { sentence, inLocalStyle } from '../display/format';
import { To } from '../display/link';
import { PagedTable, type Column } from '../display/table';
import { Amount, Status, Time } from '../display/values';
import { Payee } from './payee';
import { standingOf } from './statuses';

interface Props {
  pages: Pages<SpendRequest>;
  empty: string;
  hidesAgent?: boolean;
}

export function RequestTable({ pages, empty, hidesAgent }: Props): ReactNode {
  const { nameOf } = useAgents();
  const agent: Column<SpendRequest> = { label: 'Agent', cell: (row) => nameOf(row.agent_id) };
  return (
    <PagedTable
      pages={pages}
      rowKey={(row) => row.decision_id}
      empty={empty}
      columns={[
        {
          label: 'Asked',
          cell: (row) => (
            <To path={`/authorizations/${row.decision_id}`}>
              <Time at={row.created_at} />
            </To>
          ),
        },
        ...(hidesAgent ? [] : [agent]),
        { label: 'To', cell: (row) => <Payee {...row} /> },
        { label: 'For', cell: (row) => <AgentWords>{row.reason}</AgentWords> },
        { label: 'Outcome', cell: (row) => <Outcome {...row} /> },
        { label: 'Up to', kind: 'total', cell: (row) => <Amount of={row.amount} /> },
      ]}
    />
  );
}

export function Outcome(request: SpendRequest): ReactNode {
  const { denial, policy_decision } = request;
  const { color, label } = standingOf(request);
  return (
    <>
      <Status color={color}>{label}</Status>
      {denial && (
        <Text size="xs" c="dimmed" mt={4} maw={280}>
          {denial.rule_ids.length === 0
            ? sentence(inLocalStyle(harmless(denial.message)))
            : policy_decision.decisive_conditions.map(({ rule_id, condition }) => (
                <Text key={rule_id} span inherit display="block">
                  Rule <b>{harmless(rule_id)}</b>: {harmless(condition)}
                </Text>
              ))}
        </Text>
      )}
    </>
  );
}
