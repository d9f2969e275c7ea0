import { Paper, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useHubu } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { To } from '../display/link';
import { Page } from '../display/page';
import { Queried } from '../display/queried';
import { DataTable } from '../display/table';
import { Amount, Status, Time } from '../display/values';
import { useFreezes } from '../freezes/freezes';
import { AddAgent } from './add-agent';
import { useAgents } from './use-agents';

export default function AgentsPage(): ReactNode {
  const { query, nameOf } = useAgents({ staleTime: 0 });
  const { data: watched } = useHubu('watch', {}, LIVE);
  const { freezeOf } = useFreezes();
  const [search, setSearch] = useState('');
  const balances = new Map(watched?.rows.map((row) => [row.agent_id, row]));
  const wanted = search.trim().toLowerCase();

  return (
    <Page title="Agents" description="Each has its own budget and keys." actions={<AddAgent />}>
      <Paper withBorder p="md">
        <Stack gap="sm">
          <TextInput
            type="search"
            aria-label="Search agents"
            placeholder="Search by name or id"
            maw={320}
            onChange={(event) => setSearch(event.currentTarget.value)}
          />
          <Queried query={query}>
            {(agents) => (
              <DataTable
                key={wanted}
                rows={agents.filter(({ display_name, agent_id }) =>
                  `${display_name} ${agent_id}`.toLowerCase().includes(wanted),
                )}
                rowKey={(agent) => agent.agent_id}
                empty={wanted ? 'No agent matches.' : 'There are no agents yet.'}
                columns={[
                  {
                    label: 'Agent',
                    cell: ({ agent_id }) => (
                      <To path={`/agents/${agent_id}`}>{nameOf(agent_id)}</To>
                    ),
                  },
                  {
                    label: 'Status',
                    cell({ agent_id }) {
                      if (freezeOf(agent_id) ?? freezeOf())
                        return <Status color="red">Frozen</Status>;
                      const row = balances.get(agent_id);
                      if (!row) return null;
                      if (!row.budget_id) return <Status color="gray">No USD budget</Status>;
                      const { color, label } = STATES[row.state];
                      return <Status color={color}>{label}</Status>;
                    },
                  },
                  { label: 'Added', cell: (agent) => <Time at={agent.created_at} /> },
                  ...(['consumed', 'available'] as const).map((field) => ({
                    label: field === 'consumed' ? 'Used' : 'Left',
                    kind: 'amount' as const,
                    cell({ agent_id }: { agent_id: string }) {
                      const row = balances.get(agent_id);
                      return row?.budget_id && <Amount of={row[field]} />;
                    },
                  })),
                ]}
              />
            )}
          </Queried>
        </Stack>
      </Paper>
    </Page>
  );
}

const STATES = {
  ALLOW: { color: 'teal', label: 'Can spend' },
  APPROVAL: { color: 'yellow', label: 'Waiting for approval' },
  BLOCKED: { color: 'red', label: 'Blocked' },
};
