import type { Agent } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useAgents } from '../agent-names/use-agents';
import { callHubu, useHubu, useHubuPages } from '../api/hubu';
import { administer } from '../api/tools';
import { LIVE } from '../api/use-pages';
import { ApprovalsInForce } from '../approvals/approvals-in-force';
import { LimitTable } from '../budgets/limit-table';
import { NewBudget } from '../budgets/new-budget';
import { useLimits } from '../budgets/use-limits';
import { Facts, factsFrom } from '../display/facts';
import { formatTime } from '../display/format';
import { To } from '../display/link';
import { Page, Panel } from '../display/page';
import { Missing, Queried } from '../display/queried';
import { ActionDialog } from '../forms/action-dialog';
import { FreezeNotice, FreezeSwitch } from '../freezes/freezes';
import { RequestTable } from '../requests/request-table';
import { Keys } from './keys';

export default function AgentPage(): ReactNode {
  const { id = '' } = useParams();
  const { query } = useAgents({ staleTime: 0 });
  const agent = query.data?.find(({ agent_id }) => agent_id === id);
  return (
    <Page
      title={agent ? harmless(agent.display_name) : 'Agent'}
      parent={{ label: 'Agents', path: '/agents' }}
      actions={agent && <Actions agent={agent} />}
    >
      <Queried query={query}>{() => (agent ? <About agent={agent} /> : <Missing />)}</Queried>
    </Page>
  );
}

function About({ agent }: { agent: Agent }): ReactNode {
  const { agent_id } = agent;
  const limits = useLimits({ agent_id });
  const { data: policy } = useHubu('showPolicy', { agent_id });
  const requests = useHubuPages(
    'listRequests',
    { agent_id, limit: 5 },
    (page) => page.requests,
    LIVE,
  );
  return (
    <>
      <FreezeNotice subjectId={agent_id} />
      <Panel title="Budgets and pools" actions={<NewBudget agentId={agent_id} />}>
        <LimitTable {...limits} empty="It has no budget, so it cannot spend." />
      </Panel>
      <ApprovalsInForce agentId={agent_id} />
      <Panel title="Requests" actions={<To path={`/ledger?agent=${agent_id}`}>Its ledger</To>}>
        <RequestTable pages={requests} hidesAgent empty="It has not asked to spend yet." />
      </Panel>
      <Keys agent={agent} />
      <Panel
        title="Details"
        actions={
          policy && <To path={`/policies/${policy.policy_id}?agent=${agent_id}`}>Its policy</To>
        }
      >
        <Facts
          facts={factsFrom({
            'Agent id': agent_id,
            'Account id': agent.account_id,
            Policy: policy?.display_name,
            Added: formatTime(agent.created_at),
          })}
        />
      </Panel>
    </>
  );
}

function Actions({ agent: { agent_id, display_name } }: { agent: Agent }): ReactNode {
  return (
    <>
      <ActionDialog
        label="Rename"
        button={{ variant: 'default' }}
        run={({ name = '', reason = '' }: { name?: string; reason?: string }) =>
          callHubu('renameAgent', { agent_id, name, reason })
        }
      >
        <TextInput name="name" label="Name" defaultValue={display_name} required data-autofocus />
        <TextInput name="reason" label="Reason" required />
      </ActionDialog>
      <ActionDialog
        label="Revoke access"
        isDangerous
        button={{ variant: 'default' }}
        run={() => administer('synapse_remove_agent', { agent_id })}
      >
        <Text>All its keys and MCP tokens stop working. Its budgets and history stay.</Text>
      </ActionDialog>
      <FreezeSwitch subject={{ agent_id }} />
    </>
  );
}
