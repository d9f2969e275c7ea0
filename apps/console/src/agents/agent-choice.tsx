import { NativeSelect, type NativeSelectProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { To } from '../display/link';
import { useAgents } from './use-agents';

/** `none` labels the choice of no agent. */
export function AgentSelect({
  none = '',
  ...field
}: NativeSelectProps & { none?: string }): ReactNode {
  const { query, nameOf } = useAgents();
  const agents = (query.data ?? [])
    .map(({ agent_id }) => ({ value: agent_id, label: nameOf(agent_id) }))
    .sort((left, right) => left.label.localeCompare(right.label, undefined, { numeric: true }));
  return <NativeSelect label="Agent" data={[{ value: '', label: none }, ...agents]} {...field} />;
}

export function AgentLink({ id }: { id: string }): ReactNode {
  return <To path={`/agents/${id}`}>{useAgents().nameOf(id)}</To>;
}
