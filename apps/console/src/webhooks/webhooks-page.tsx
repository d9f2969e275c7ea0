import type { Webhook } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { Button, NativeSelect, Paper, Stack, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu, useHubuPages } from '../api/hubu';
import { useAction } from '../api/use-action';
import { LIVE } from '../api/use-pages';
import { ActionDialog, IN_ROW } from '../display/action-dialog';
import { Copyable } from '../display/copyable';
import { Failure } from '../display/failure';
import { sentence } from '../display/format';
import { Page } from '../display/page';
import { PagedTable } from '../display/table';
import { Status, Time } from '../display/values';
import { useMe } from '../session/use-me';

const FORMATS = { standard: 'Standard Webhooks', slack: 'Slack' };

export default function WebhooksPage(): ReactNode {
  const pages = useHubuPages('listWebhooks', {}, (page) => page.webhooks, LIVE);
  const test = useAction((webhook_id: string) => callHubu('testWebhook', { webhook_id }));
  const actions = ({ webhook_id }: Webhook): ReactNode => (
    <>
      <Button
        {...IN_ROW}
        loading={test.isPending && test.variables === webhook_id}
        onClick={() => test.mutate(webhook_id)}
      >
        Send a test
      </Button>
      <ActionDialog
        label="Remove"
        isDangerous
        button={IN_ROW}
        run={() => callHubu('removeWebhook', { webhook_id })}
      >
        <Text>Nothing more is sent to this address.</Text>
      </ActionDialog>
    </>
  );

  return (
    <Page
      title="Notifications"
      description="Hubu calls these when something needs a person, or a budget runs low."
      actions={<AddWebhook />}
    >
      <Paper withBorder p="md">
        <Stack gap="sm">
          {test.error && <Failure title="The test was not delivered" error={test.error} />}
          <PagedTable
            pages={pages}
            rowKey={(row) => row.webhook_id}
            empty="There is no webhook yet, so nobody is told."
            columns={[
              { label: 'Host', cell: (row) => row.host },
              { label: 'Format', cell: (row) => FORMATS[row.format] },
              { label: 'Status', cell: standing },
              {
                label: 'Last delivery',
                cell: ({ last_delivered_at: at }) => at && <Time at={at} />,
              },
              { label: 'Waiting', kind: 'amount', cell: (row) => row.waiting },
              { label: 'Actions', kind: 'actions', cell: actions },
            ]}
          />
        </Stack>
      </Paper>
    </Page>
  );
}

function standing({ last_error, last_delivered_at }: Webhook): ReactNode {
  if (!last_error) {
    return last_delivered_at ? (
      <Status color="teal">Working</Status>
    ) : (
      <Status color="gray">Not tried</Status>
    );
  }
  return (
    <>
      <Status color="red">Failing</Status>
      <Text size="xs" c="dimmed">
        {sentence(harmless(last_error))}
      </Text>
    </>
  );
}

function AddWebhook(): ReactNode {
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
