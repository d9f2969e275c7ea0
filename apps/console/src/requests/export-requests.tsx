import type { HubuRequest, SpendRequest } from '@hubu/contracts/hubu';
import { CSV_BYTE_ORDER_MARK, csvLines } from '@hubu/csv';
import { eachPage } from '@hubu/workflows';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAgents } from '../agent-names/use-agents';
import { hubu } from '../api/hubu';
import { saveFile } from '../api/save-file';
import { counted } from '../display/format';
import { ActionDialog } from '../forms/action-dialog';

type Wanted = HubuRequest<'listRequests'>;

const FILE = 'authorizations.csv';

const COLUMNS: Record<
  string,
  (row: SpendRequest & { agent: string }) => string | null | undefined
> = {
  asked_at: (row) => row.created_at,
  status: (row) => row.status,
  amount: (row) => row.amount.display,
  currency: (row) => row.currency,
  agent: (row) => row.agent,
  agent_id: (row) => row.agent_id,
  merchant: (row) => row.merchant,
  provider: (row) => (row.merchant === null ? row.execution_scope?.provider.display_name : null),
  model: (row) => row.execution_scope?.model,
  reason: (row) => row.reason,
  denied_by: (row) => row.denial?.by,
  denying_rules: (row) => row.denial?.rule_ids.join(', '),
  authorization_id: (row) => row.decision_id,
  transaction_id: (row) => row.transaction_id,
};

export function ExportRequests({ wanted }: { wanted: Wanted }): ReactNode {
  const { nameOf } = useAgents();

  async function save(): Promise<number> {
    const parts = [CSV_BYTE_ORDER_MARK, csvLines([Object.keys(COLUMNS)])];
    let count = 0;
    for await (const { requests } of eachPage(hubu.listRequests, wanted)) {
      const rows = requests.map((request) => ({ ...request, agent: nameOf(request.agent_id) }));
      parts.push(csvLines(rows.map((row) => Object.values(COLUMNS).map((cell) => cell(row)))));
      count += rows.length;
    }
    saveFile(FILE, parts);
    return count;
  }

  return (
    <ActionDialog
      label="Export"
      title="Export the authorizations"
      needs="reader"
      button={{ variant: 'default' }}
      run={save}
      done={(count) => (
        <Text>
          Saved {counted(count, 'request')} as {FILE}.
        </Text>
      )}
    >
      <Text>
        The CSV file has every request that matches the filters, newest first. For more than
        100,000, export a few days at a time.
      </Text>
    </ActionDialog>
  );
}
