import { hasRole, ROLES, type Role } from '@hubu/contracts/hub';
import { Checkbox, NativeSelect, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHub } from '../api/hub';
import { useMe } from '../api/use-me';
import { Copyable } from '../display/copyable';
import { ActionDialog } from '../forms/action-dialog';

type Field = 'name' | 'role' | 'limit' | 'trust';

export function NewToken(): ReactNode {
  const mine: Role = useMe().data?.role ?? 'reader';
  return (
    <ActionDialog
      label="New token"
      submit="Create"
      needs="reader"
      run={({ name, role, limit, trust }: Partial<Record<Field, string>>) =>
        callHub('createToken', {
          name,
          role,
          requests_per_minute: limit === undefined ? undefined : Number(limit),
          trust_client_approval: trust !== undefined,
        })
      }
      done={({ mcp_url, mcp_token }) => (
        <>
          <Text>Copy the token now. It is never shown again.</Text>
          <Copyable label="MCP endpoint" text={mcp_url} />
          <Copyable label="Bearer token" text={mcp_token} />
        </>
      )}
    >
      <TextInput name="name" label="Name" description="Where you will use it." data-autofocus />
      <NativeSelect
        name="role"
        label="Role"
        data={ROLES.filter((role) => hasRole(mine, role))}
        defaultValue={hasRole(mine, 'user') ? 'user' : 'reader'}
      />
      <TextInput
        name="limit"
        type="number"
        min={1}
        label="Requests a minute"
        description="Leave it empty for the installation's limit."
      />
      {hasRole(mine, 'admin') && (
        <Checkbox
          name="trust"
          label="Trust the client's own approval prompts"
          description="For an admin's token. Whatever holds it can then approve spending with no confirmation here."
        />
      )}
    </ActionDialog>
  );
}
