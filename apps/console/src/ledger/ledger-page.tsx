import type { FoundTransaction } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agent-names/agent-choice';
import { useAgents } from '../agent-names/use-agents';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { AgentWords } from '../display/agent-text';
import { Aside } from '../display/aside';
import { shownCost } from '../display/format';
import { To } from '../display/link';
import { Page, Sheet } from '../display/page';
import { PagedTable } from '../display/table';
import { Amount, Status, Time } from '../display/values';
import { DayFilters, timesOf, useDays } from '../forms/days';
import { useFilters } from '../forms/use-filters';
import { ExportLedger } from './export-ledger';

const KINDS = {
  external_provider: 'Purchase',
  wallet_payment: 'Mock payment',
  adjustment: 'Correction',
};

export default function LedgerPage(): ReactNode {
  const agent = useFilters()('agent');
  const days = useDays();
  const { nameOf } = useAgents();
  const wanted = { agent_id: agent.value || undefined, ...timesOf(days) };
  const pages = useHubuPages('searchLedger', wanted, (page) => page.transactions, LIVE);

  return (
    <Page
      title="Ledger"
      description="What was spent. Postings are only ever added."
      actions={<ExportLedger days={days} agentId={agent.value} />}
    >
      <Sheet>
        <Group gap="sm" maw={640} align="flex-start">
          <AgentSelect none="All agents" flex="1 1 200px" {...agent} />
          <DayFilters />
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
            { label: 'To', cell: payee },
            { label: 'For', cell: (row) => <AgentWords>{row.reason}</AgentWords> },
            { label: 'Kind', cell: kind },
            { label: 'Amount', kind: 'total', cell: expense },
          ]}
        />
      </Sheet>
    </Page>
  );
}

function payee({ provider, merchant, model = '', tokens }: FoundTransaction): ReactNode {
  if (!provider) return merchant && <AgentWords>{merchant}</AgentWords>;
  return (
    <>
      {harmless(provider.display_name)}
      {tokens && (
        <Aside>
          {harmless(model)}: {tokens.input_tokens.toLocaleString('en-US')} tokens in,{' '}
          {tokens.output_tokens.toLocaleString('en-US')} out
        </Aside>
      )}
    </>
  );
}

function kind(row: FoundTransaction): ReactNode {
  return (
    <>
      {KINDS[row.kind]}
      {row.class === 'sandbox' && <Aside>Sandbox</Aside>}
      {row.estimate && (
        <div>
          <Status color={row.corrected ? 'gray' : 'orange'}>
            {row.corrected ? 'estimate, since corrected' : 'estimate'}
          </Status>
        </div>
      )}
    </>
  );
}

/** A correction shows the difference that it made, so that the column adds up. */
function expense({ entries }: FoundTransaction): ReactNode {
  const entry = entries.find(({ account_kind }) => account_kind === 'AgentSpendExpense');
  if (!entry) return null;
  const amount = BigInt(entry.amount.amount) * (entry.direction === 'credit' ? -1n : 1n);
  return <Amount of={shownCost({ ...entry.amount, amount })} />;
}
