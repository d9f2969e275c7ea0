import type { Agent, Credential } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu, useHubuPages } from '../api/hubu';
import { Panel } from '../display/page';
import { PagedTable } from '../display/table';
import { Time } from '../display/values';
import { ActionDialog, IN_ROW } from '../forms/action-dialog';
import { NewKey } from './add-agent';

export function Keys({ agent }: { agent: Agent }): ReactNode {
  const { agent_id } = agent;
  const keys = useHubuPages('listCredentials', { agent_id }, (page) => page.credentials);
  return (
    <Panel title="Keys" actions={<NewKey agent={agent} />}>
      <PagedTable
        pages={keys}
        rowKey={(key) => key.credential_id}
        empty="It has no key, so it cannot ask to spend."
        columns={[
          { label: 'Name', cell: (key) => harmless(key.name ?? 'Unnamed') },
          { label: 'Id', cell: (key) => key.credential_id },
          { label: 'Issued', cell: (key) => <Time at={key.created_at} /> },
          { label: 'Actions', kind: 'actions', cell: (key) => <RevokeKey {...key} /> },
        ]}
      />
    </Panel>
  );
}

function RevokeKey({ credential_id, name }: Credential): ReactNode {
  return (
    <ActionDialog
      label="Revoke"
      title={`Revoke the key ${harmless(name ?? credential_id)}`}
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
