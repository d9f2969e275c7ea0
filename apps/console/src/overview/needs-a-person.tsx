import { Group, Loader, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Pages } from '../api/use-pages';
import { To } from '../display/link';
import { Panel } from '../display/page';
import { useLastingError } from '../display/queried';
import { Count } from '../display/values';
import { lengthOf, useQueues } from '../inbox/use-queues';

export function NeedsAPerson(): ReactNode {
  const { spends, calls, claims } = useQueues();
  const queues = [
    { label: 'Spends to approve', path: '/inbox', pages: spends },
    { label: 'Changes to confirm', path: '/inbox', pages: calls },
    { label: 'Claims to reconcile', path: '/reconciliation', pages: claims },
  ];
  return (
    <Panel title="Needs a person">
      {queues.map(({ label, path, pages }) => (
        <Group key={label} justify="space-between" role="group" aria-label={label}>
          <To path={path}>{label}</To>
          <Length pages={pages} />
        </Group>
      ))}
    </Panel>
  );
}

function Length({ pages }: { pages: Pages<unknown> }): ReactNode {
  const error = useLastingError(pages.query);
  const length = lengthOf(pages);
  if (length) return <Count>{length}</Count>;
  if (!pages.query.data && !error) return <Loader size={14} role="status" aria-label="Loading" />;
  return (
    <Text size="sm" c="dimmed">
      {error ? 'Unknown' : 'None'}
    </Text>
  );
}
