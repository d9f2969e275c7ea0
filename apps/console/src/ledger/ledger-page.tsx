import type { LedgerTransaction } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Group, Paper, Stack, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agents/agent-choice';
import { useAgents } from '../agents/use-agents';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { shownCost } from '../display/format';
import { To } from '../display/link';
import { Page } from '../display/page';
import { PagedTable } from '../display/table';
import { useFilters } from '../display/use-filters';
import { Amount, Status, Time } from '../display/values';
import { timesOf } from './days';
import { ExportLedger } from './export-ledger';

const KINDS = {
  external_provider: 'Purchase',
  wallet_payment: 'Mock payment',
  adjustment: 'Correction',
};

export default function LedgerPage(): ReactNode {
  const filter = useFilters();
  const { nameOf } = useAgents();
  const days = { first: filter('first').value, last: filter('last').value };
  const wanted = { agent_id: filter('agent').value || undefined, ...timesOf(days) };
  const pages = useHubuPages('searchLedger', wanted, (page) => page.transactions, LIVE);

  return (
    <Page
      title="Ledger"
      description="What was really spent. Postings are only ever added."
      actions={<ExportLedger days={days} />}
    >
      <Paper withBorder p="md">
        <Stack gap="sm">
          <Group gap="sm" maw={640}>
            <AgentSelect none="All agents" flex="1 1 200px" {...filter('agent')} />
            <TextInput type="date" label="From" flex="1 1 140px" {...filter('first')} />
            <TextInput type="date" label="To" flex="1 1 140px" {...filter('last')} />
          </Group>
          <PagedTable
            pages={pages}
            rowKey={(row) => row.id}
            empty={
              Object.values(wanted).some(Boolean)
                ? 'No posting matches.'
                : 'Nothing has been spent yet.'
            }
            columns={[
              {
                label: 'Posted',
                cell: (row) => (
                  <To path={`/authorizations/${row.authorization_id}`}>
                    <Time at={row.created_at} />
                  </To>
                ),
              },
              { label: 'Agent', cell: ({ agent_id }) => agent_id && nameOf(agent_id) },
              { label: 'Provider', cell: provider },
              {
                label: 'Kind',
                cell: (row) => (
                  <Group gap="xs">
                    {KINDS[row.kind]}
                    {row.estimate && <Status color="orange">estimate</Status>}
                  </Group>
                ),
              },
              { label: 'Amount', kind: 'amount', cell: expense },
            ]}
          />
        </Stack>
      </Paper>
    </Page>
  );
}

function provider({ provider: seller, model, tokens }: LedgerTransaction): ReactNode {
  if (!seller)
    return (
      <Text inherit c="dimmed">
        Not in the catalog
      </Text>
    );
  return (
    <>
      {harmless(seller.display_name)}
      {tokens && (
        <Text size="xs" c="dimmed">
          {model}: {tokens.input_tokens.toLocaleString('en-US')} tokens in,{' '}
          {tokens.output_tokens.toLocaleString('en-US')} out
        </Text>
      )}
    </>
  );
}

/** A correction shows the difference that it made, so that the column adds up. */
function expense({ entries }: LedgerTransaction): ReactNode {
  const entry = entries.find(({ account_kind }) => account_kind === 'AgentSpendExpense');
  if (!entry) return null;
  const amount = BigInt(entry.amount.amount) * (entry.direction === 'credit' ? -1n : 1n);
  return <Amount of={shownCost({ ...entry.amount, amount })} />;
}
