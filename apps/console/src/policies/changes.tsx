import { harmless } from '@hubu/json';
import { Text } from '@mantine/core';
import { structuredPatch } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { HubError } from '../api/hub';
import { useHubu } from '../api/hubu';
import { Hunks } from '../display/diff';
import { Empty, Queried } from '../display/queried';

/** Compares the draft with the policy that it would replace. Both are written out the same way. */
export function Changes({ agentId, draft }: { agentId?: string; draft: string }): ReactNode {
  const inForce = useHubu('exportPolicy', { agent_id: agentId });
  if (inForce.error instanceof HubError && inForce.error.code === 'policy_not_assigned') {
    return <Diff from="" to={draft} />;
  }
  return (
    <Queried query={inForce}>
      {({ policy_yaml, display_name, revision }) => (
        <>
          <Text size="sm" c="dimmed">
            Against {harmless(display_name)}, revision {revision}, which is in force there now.
          </Text>
          <Diff from={policy_yaml} to={draft} />
        </>
      )}
    </Queried>
  );
}

function Diff({ from, to }: { from: string; to: string }): ReactNode {
  const { hunks } = useMemo(
    () => structuredPatch('', '', from, to, '', '', { context: 3 }),
    [from, to],
  );
  if (hunks.length === 0) return <Empty>The draft says the same.</Empty>;
  return <Hunks hunks={hunks} />;
}
