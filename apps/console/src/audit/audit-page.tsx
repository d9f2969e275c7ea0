import type { AUDIT_EXPORT_PATH, AuditRowView } from '@hubu/contracts/hub';
import { harmless } from '@hubu/json';
import { Button } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { AgentLink } from '../agent-names/agent-choice';
import { exchange } from '../api/hub';
import { saveFile } from '../api/save-file';
import { administer } from '../api/tools';
import { usePages } from '../api/use-pages';
import { Aside } from '../display/aside';
import { Failure } from '../display/failure';
import { formatTime } from '../display/format';
import { Page, Sheet } from '../display/page';
import { PagedTable } from '../display/table';
import { Status } from '../display/values';
import { AuditFilters, EVENTS, OUTCOMES, useAuditFilters } from './filters';

const EXPORT_PATH: typeof AUDIT_EXPORT_PATH = '/api/audit.csv';
const EXPORT_TIMEOUT_MS = 5 * 60_000;

async function exportLog(filters: Record<string, string>): Promise<void> {
  const request = { method: 'GET', signal: AbortSignal.timeout(EXPORT_TIMEOUT_MS) };
  const csv = await exchange(`${EXPORT_PATH}?${new URLSearchParams(filters)}`, request, true);
  saveFile('audit.csv', [csv]);
}

export default function AuditPage(): ReactNode {
  const filters = useAuditFilters();
  const download = useMutation({ mutationFn: exportLog });
  const pages = usePages(['audit', filters], async (cursor) => {
    const page = await administer('synapse_list_audit', { ...filters, limit: 25, cursor });
    return { rows: page.rows.filter((row) => cursor || !isOwnRead(row)), next: page.next_cursor };
  });

  return (
    <Page
      title="Audit log"
      description="Every tool call, change and sign-in. Arguments and results are never kept."
      actions={
        <Button
          variant="default"
          loading={download.isPending}
          onClick={() => download.mutate(filters)}
        >
          Export CSV
        </Button>
      }
    >
      {download.error && <Failure title="Nothing was exported" error={download.error} />}
      <Sheet>
        <AuditFilters />
        <PagedTable
          pages={pages}
          rowKey={(row) => row.audit_id}
          empty={pages.goOn ? 'No match this far back. Next looks further.' : 'Nothing matches.'}
          columns={[
            { label: 'When', cell: When },
            { label: 'Who', cell: Who },
            { label: 'What', cell: What },
            { label: 'Outcome', cell: Outcome },
            {
              label: 'Took',
              kind: 'amount',
              cell: ({ duration_ms: ms }) => ms !== null && `${ms.toLocaleString('en-US')} ms`,
            },
          ]}
        />
      </Sheet>
    </Page>
  );
}

/** A call is logged before it runs, so this page's own reads would head it, with no outcome yet. */
function isOwnRead({ target, outcome, token_id }: AuditRowView): boolean {
  return /^synapse_list_(audit|members)$/.test(target ?? '') && outcome === 'unknown' && !token_id;
}

function When({ time }: AuditRowView): ReactNode {
  return <time dateTime={time}>{formatTime(time, 'medium')}</time>;
}

function Who({ actor, agent_id, token_id }: AuditRowView): ReactNode {
  return (
    <>
      {harmless(actor)}
      {token_id && <Aside>{agent_id ? <AgentLink id={agent_id} /> : token_id}</Aside>}
    </>
  );
}

function What({ event, target, subject }: AuditRowView): ReactNode {
  return (
    <>
      {target}
      <Aside>
        {EVENTS[event]}
        {subject && ` · ${harmless(subject)}`}
      </Aside>
    </>
  );
}

function Outcome({ outcome, error_code }: AuditRowView): ReactNode {
  return (
    <>
      <Status color={OUTCOMES[outcome].color}>{OUTCOMES[outcome].label}</Status>
      {error_code && <Aside>{harmless(error_code)}</Aside>}
    </>
  );
}
