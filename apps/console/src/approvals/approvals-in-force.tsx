import { harmless } from '@hubu/json';
import type { ReactNode } from 'react';
import { useAgents } from '../agent-names/use-agents';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { To } from '../display/link';
import { Panel } from '../display/page';
import { PagedTable } from '../display/table';
import { Time } from '../display/values';
import { IN_ROW } from '../forms/action-dialog';
import { ApprovalMeter, EndApproval } from './approved-calls';

/** Of one agent or of all. Most policies never ask about model calls, so it is shown only if any is. */
export function ApprovalsInForce({ agentId }: { agentId?: string }): ReactNode {
  const { nameOf } = useAgents();
  const pages = useHubuPages(
    'listApprovalsInForce',
    { agent_id: agentId },
    ({ approvals }) =>
      approvals.flatMap(({ approval_request_id: id, review, model_calls: calls }) =>
        calls ? { id, review, calls } : [],
      ),
    LIVE,
  );
  if (!pages.query.data?.rows.length && pages.number === 1) return null;
  return (
    <Panel title="Approved model calls">
      <PagedTable
        pages={pages}
        rowKey={({ id }) => id}
        empty="No more are in force."
        columns={[
          {
            label: 'Model',
            cell: ({ id, review }) => (
              <To path={`/confirm/${id}`}>{harmless(review.execution_scope?.model ?? '')}</To>
            ),
          },
          { label: 'Agent', cell: ({ review }) => nameOf(review.agent_id) },
          { label: 'Left', cell: ({ calls }) => <ApprovalMeter calls={calls} /> },
          { label: 'Until', cell: ({ calls }) => calls.ends_at && <Time at={calls.ends_at} /> },
          {
            label: 'Actions',
            kind: 'actions',
            cell: ({ id }) => <EndApproval id={id} button={IN_ROW} />,
          },
        ]}
      />
    </Panel>
  );
}
