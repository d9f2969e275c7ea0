import type { Agent, Credential } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu, useWholeList } from '../api/hubu';
import { ActionDialog, IN_ROW } from '../display/action-dialog';
import { Panel } from '../display/page';
import { Queried } from '../display/queried';
import { DataTable } from '../display/table';
import { Time } from '../display/values';
import { NewKey } from './add-agent';

export function Keys({ agent }: { agent: Agent }): ReactNode {
  const credentials = useWholeList('listCredentials', 'credentials', {});
  return (
    <Panel title="Keys" actions={<NewKey agent={agent} />}>
      <Queried query={credentials}>
        {(all) => (
          <DataTable
            rows={all.filter(({ agent_id }) => agent_id === agent.agent_id)}
            rowKey={(key) => key.credential_id}
            empty="It has no key, so it cannot ask to spend."
            columns={[
              { label: 'Name', cell: (key) => harmless(key.name ?? 'Unnamed') },
              { label: 'Id', cell: (key) => key.credential_id },
              { label: 'Issued', cell: (key) => <Time at={key.created_at} /> },
              { label: 'Actions', kind: 'actions', cell: (key) => <RevokeKey {...key} /> },
            ]}
          />
        )}
      </Queried>
    </Panel>
  );
}

function RevokeKey({ credential_id }: Credential): ReactNode {
  return (
    <ActionDialog
      label="Revoke"
      title="Revoke this key"
      isDangerous
      button={IN_ROW}
      run={() => callHubu('revokeCredential', { credential_id })}
    >
      <Text>
        Nothing can spend with it any more, nor with the MCP token that was issued with it.
      </Text>
    </ActionDialog>
  );
}
