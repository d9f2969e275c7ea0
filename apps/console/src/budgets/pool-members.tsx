import type { Pool } from '@hubu/contracts/hubu';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentLink, AgentSelect } from '../agent-names/agent-choice';
import { useAgents } from '../agent-names/use-agents';
import { callHubu } from '../api/hubu';
import { Panel } from '../display/page';
import { DataTable } from '../display/table';
import { ActionDialog, IN_ROW } from '../forms/action-dialog';

export function PoolMembers({ pool: { pool_id, agent_ids } }: { pool: Pool }): ReactNode {
  const { nameOf } = useAgents();
  const add = (
    <ActionDialog
      label="Add to the pool"
      submit="Add"
      button={{ variant: 'default', size: 'xs' }}
      run={({ agent_id = '' }: { agent_id?: string }) =>
        callHubu('addPoolMember', { pool_id, agent_id })
      }
    >
      <AgentSelect name="agent_id" required data-autofocus />
    </ActionDialog>
  );
  const remove = (agent_id: string): ReactNode => (
    <ActionDialog
      label="Remove"
      title={`Remove ${nameOf(agent_id)} from the pool`}
      button={IN_ROW}
      run={() => callHubu('removePoolMember', { pool_id, agent_id })}
    >
      <Text>This pool no longer limits what the agent spends from now on.</Text>
    </ActionDialog>
  );
  return (
    <Panel title="Agents in it" actions={add}>
      <DataTable
        rows={agent_ids}
        rowKey={(id) => id}
        empty="No agent is directly in this pool."
        columns={[
          { label: 'Agent', cell: (id) => <AgentLink id={id} /> },
          { label: 'Actions', kind: 'actions', cell: remove },
        ]}
      />
    </Panel>
  );
}
