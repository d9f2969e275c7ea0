import type { Webhook } from '@hubu/contracts/hubu';
import { NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu } from '../api/hubu';
import { useMe } from '../api/use-me';
import { Copyable } from '../display/copyable';
import { ActionDialog } from '../forms/action-dialog';

export const FORMATS = { standard: 'Standard Webhooks', slack: 'Slack' };

export function AddWebhook(): ReactNode {
  const { data: me } = useMe();
  // The hub's public address, which may not be the one that this browser uses.
  const console_url = me && new URL('..', me.mcp_url).href.replace(/\/$/, '');
  return (
    <ActionDialog
      label="Add a webhook"
      submit="Add"
      run={({ url = '', format }: { url?: string; format?: string }) =>
        callHubu('addWebhook', {
          url: url.trim(),
          format: format as Webhook['format'],
          console_url,
        })
      }
      done={({ secret }) => <Copyable label="Signing secret, shown only this once" text={secret} />}
    >
      <TextInput
        name="url"
        type="url"
        label="Address"
        description="Kept encrypted, and never shown again."
        required
        data-autofocus
      />
      <NativeSelect
        name="format"
        label="Format"
        data={[
          { value: '', label: 'By its address' },
          ...Object.entries(FORMATS).map(([value, label]) => ({ value, label })),
        ]}
      />
    </ActionDialog>
  );
}
