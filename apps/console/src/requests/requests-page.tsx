import type { SpendRequest } from '@hubu/contracts/hubu';
import { Group, NativeSelect, Paper, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agents/agent-choice';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { Page } from '../display/page';
import { useFilters } from '../display/use-filters';
import { RequestTable } from './request-table';
import { STATUSES } from './statuses';

const CHOICES = [
  { value: '', label: 'Any outcome' },
  ...Object.entries(STATUSES).map(([value, { label }]) => ({ value, label })),
];

export default function RequestsPage(): ReactNode {
  const filter = useFilters();
  const agent_id = filter('agent').value || undefined;
  const status = (filter('status').value || undefined) as SpendRequest['status'] | undefined;
  const pages = useHubuPages('listRequests', { agent_id, status }, (page) => page.requests, LIVE);

  return (
    <Page title="Authorizations" description="Every request to spend, and what came of it.">
      <Paper withBorder p="md">
        <Stack gap="sm">
          <Group grow maw={440} gap="sm">
            <AgentSelect none="All agents" {...filter('agent')} />
            <NativeSelect label="Outcome" data={CHOICES} {...filter('status')} />
          </Group>
          <RequestTable
            pages={pages}
            empty={
              (agent_id ?? status) ? 'No request matches.' : 'No agent has asked to spend yet.'
            }
          />
        </Stack>
      </Paper>
    </Page>
  );
}
