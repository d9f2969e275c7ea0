import type { SpendRequest } from '@hubu/contracts/hubu';
import { Group, NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agent-names/agent-choice';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { Page, Sheet } from '../display/page';
import { DayFilters, timesOf, useDays } from '../forms/days';
import { useFilters } from '../forms/use-filters';
import { ExportRequests } from './export-requests';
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
  const wanted = { agent_id, status, ...timesOf(useDays()) };
  const pages = useHubuPages('listRequests', wanted, (page) => page.requests, LIVE);

  return (
    <Page
      title="Authorizations"
      description="Every request to spend, and what came of it."
      actions={<ExportRequests wanted={wanted} />}
    >
      <Sheet>
        <Group gap="sm" maw={800} align="flex-start">
          <AgentSelect none="All agents" flex="1 1 140px" {...filter('agent')} />
          <NativeSelect label="Outcome" flex="1 1 140px" data={CHOICES} {...filter('status')} />
          <DayFilters />
        </Group>
        <RequestTable
          pages={pages}
          empty={
            Object.values(wanted).some(Boolean)
              ? 'No request matches.'
              : 'No agent has asked to spend yet.'
          }
        />
      </Sheet>
    </Page>
  );
}
