import { Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { callHub } from '../api/hub';
import { LIVE } from '../api/use-pages';
import { Panel } from '../display/page';
import { Queried } from '../display/queried';
import { Status } from '../display/values';

const PARTS: Partial<Record<string, string>> = {
  hubu: 'Budgets and ledger (Hubu)',
  gongbu: 'Images and models (Gongbu)',
  store: 'Operation store (this hub)',
  engram: 'Memory (Engram)',
};

const STATES: Partial<Record<string, { label: string; color: string }>> = {
  available: { label: 'Up', color: 'teal' },
  degraded: { label: 'Not ready', color: 'yellow' },
  unavailable: { label: 'Down', color: 'red' },
  incompatible: { label: 'Wrong version', color: 'red' },
  unconfigured: { label: 'Not set up', color: 'gray' },
};

export function Health(): ReactNode {
  const query = useQuery({
    queryKey: ['health'],
    queryFn: () => callHub('getHealth', {}),
    ...LIVE,
  });
  return (
    <Panel title="Services">
      <Queried query={query}>
        {({ states }) =>
          Object.entries(states).map(([part, state]) => (
            <Group key={part} justify="space-between">
              <Text size="sm">{PARTS[part] ?? part}</Text>
              <Status color={STATES[state]?.color ?? 'gray'}>
                {STATES[state]?.label ?? state}
              </Status>
            </Group>
          ))
        }
      </Queried>
    </Panel>
  );
}
