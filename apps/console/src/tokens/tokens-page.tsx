import type { TokenView } from '@hubu/contracts/hub';
import { harmless } from '@hubu/json';
import { Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { AgentLink } from '../agent-names/agent-choice';
import { useAgents } from '../agent-names/use-agents';
import { callHub } from '../api/hub';
import { Aside } from '../display/aside';
import { counted } from '../display/format';
import { Page, Sheet } from '../display/page';
import { Queried } from '../display/queried';
import { DataTable } from '../display/table';
import { Status, Time } from '../display/values';
import { ActionDialog, IN_ROW } from '../forms/action-dialog';
import { useSearch } from '../forms/use-search';
import { useMembers } from '../members/use-roster';
import { NewToken } from './new-token';

export default function TokensPage(): ReactNode {
  const live = useQuery({ queryKey: ['tokens'], queryFn: () => callHub('listTokens', {}) });
  const names = new Map(useMembers().data?.map(({ member_id, name }) => [member_id, name]));
  const { nameOf } = useAgents();
  const search = useSearch();
  const isWanted = ({ name, token_id, member_id, agent_id }: TokenView): boolean =>
    search.finds(name, token_id, names.get(member_id), agent_id && nameOf(agent_id));
  return (
    <Page
      title="Tokens"
      description="What MCP clients connect with. An agent that spends gets its token on the Agents page."
      actions={<NewToken />}
    >
      <Sheet>
        <TextInput
          aria-label="Search tokens"
          placeholder="Search by name, id, member or agent"
          maw={320}
          {...search.field}
        />
        <Queried query={live}>
          {({ tokens }) => (
            <DataTable
              key={search.words}
              rows={tokens.filter(isWanted)}
              rowKey={(token) => token.token_id}
              empty={search.words ? 'No token matches.' : 'There are no tokens yet.'}
              columns={[
                { label: 'Token', cell: Name },
                { label: 'Member', cell: ({ member_id: id }) => harmless(names.get(id) ?? id) },
                { label: 'Agent', cell: ({ agent_id }) => agent_id && <AgentLink id={agent_id} /> },
                { label: 'Role', cell: Rights },
                { label: 'Created', cell: (token) => <Time at={token.created_at} /> },
                { label: 'Actions', kind: 'actions', cell: Revoke },
              ]}
            />
          )}
        </Queried>
      </Sheet>
    </Page>
  );
}

function Name({ name, token_id, oauth }: TokenView): ReactNode {
  return (
    <>
      {harmless(name ?? 'Unnamed')} {oauth && <Status color="indigo">OAuth</Status>}
      <Aside>{token_id}</Aside>
    </>
  );
}

function Rights({ role, trust_client_approval, requests_per_minute: limit }: TokenView): ReactNode {
  return (
    <>
      {role} {trust_client_approval && <Status color="orange">skips confirmation</Status>}
      {limit && <Aside>{counted(limit, 'request')} a minute</Aside>}
    </>
  );
}

function Revoke({ token_id, name }: TokenView): ReactNode {
  return (
    <ActionDialog
      label="Revoke"
      title={`Revoke ${harmless(name ?? 'this token')}`}
      needs="reader"
      isDangerous
      button={IN_ROW}
      run={() => callHub('revokeToken', { token_id })}
    >
      <Text>It stops working at once, and its open sessions end.</Text>
    </ActionDialog>
  );
}
