import { Badge, Group, Loader, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useHubuPages } from '../api/hubu';
import { LIVE, type Pages } from '../api/use-pages';
import { useWaiting, WAITING_PAGE_SIZE as limit } from '../confirmations/use-waiting';
import { To } from '../display/link';
import { Panel } from '../display/page';
import { useLastingError } from '../display/queried';

export function NeedsAPerson(): ReactNode {
  const spends = useHubuPages(
    'listRequests',
    { status: 'needs_approval', limit },
    (page) => page.requests,
    LIVE,
  );
  const claims = useHubuPages('listUnreconciledClaims', { limit }, (page) => page.claims, LIVE);
  const calls = useWaiting('call');
  return (
    <Panel title="Needs a person">
      <Queue label="Spends to approve" path="/inbox" pages={spends} />
      <Queue label="Changes to confirm" path="/inbox" pages={calls} />
      <Queue label="Claims to reconcile" path="/reconciliation" pages={claims} />
    </Panel>
  );
}

function Queue({
  label,
  path,
  pages,
}: {
  label: string;
  path: string;
  pages: Pages<unknown>;
}): ReactNode {
  const { data } = pages.query;
  const error = useLastingError(pages.query);
  const count = data?.rows.length ?? 0;
  return (
    <Group justify="space-between" fz="sm" role="group" aria-label={label}>
      <To path={path}>{label}</To>
      {!data && !error && <Loader size={14} role="status" aria-label="Loading" />}
      {!error && count > 0 ? (
        <Badge color="yellow.4" c="dark.9" fz="xs">
          {count}
          {data?.next && '+'}
        </Badge>
      ) : (
        (data ?? error) && (
          <Text size="sm" c="dimmed">
            {error ? 'Unknown' : 'None'}
          </Text>
        )
      )}
    </Group>
  );
}
