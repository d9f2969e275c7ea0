import type { AuditRowView } from '@hubu/contracts/hub';
import { Group, NativeSelect, TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agent-names/agent-choice';
import { DayFilters, timesOf, useDays } from '../forms/days';
import { useDraft } from '../forms/use-draft';
import { useFilters } from '../forms/use-filters';
import { memberOptions, useMembers } from '../members/use-roster';

export const EVENTS: Record<AuditRowView['event'], string> = {
  tool_call: 'Tool call',
  admin_action: 'Admin action',
  sign_in: 'Sign-in',
  rate_limit: 'Rate limit',
};

export const OUTCOMES: Record<AuditRowView['outcome'], { label: string; color: string }> = {
  ok: { label: 'Done', color: 'teal' },
  error: { label: 'Failed', color: 'red' },
  denied: { label: 'Denied', color: 'red' },
  parked: { label: 'Parked', color: 'yellow' },
  unknown: { label: 'Unknown', color: 'gray' },
};

const PASSED_ON = ['event', 'outcome', 'member', 'agent_id', 'target', 'token_id'];
const WIDTH = '1 1 min(40%, 200px)';
const ANY = { value: '', label: 'Any' };

/** The filters in the address, as the tool and the export take them. */
export function useAuditFilters(): Record<string, string> {
  const filter = useFilters();
  const { from, before } = timesOf(useDays());
  const all = [
    ...PASSED_ON.map((name) => [name, filter(name).value.trim()]),
    ['since', from],
    ['until', before],
  ];
  return Object.fromEntries(all.filter(([, value]) => value)) as Record<string, string>;
}

export function AuditFilters(): ReactNode {
  const filter = useFilters();
  const events = Object.entries(EVENTS).map(([value, label]) => ({ value, label }));
  const outcomes = Object.entries(OUTCOMES).map(([value, { label }]) => ({ value, label }));
  const members = memberOptions(useMembers().data);
  return (
    <Group gap="sm" align="flex-start">
      <NativeSelect label="Event" flex={WIDTH} data={[ANY, ...events]} {...filter('event')} />
      <NativeSelect label="Outcome" flex={WIDTH} data={[ANY, ...outcomes]} {...filter('outcome')} />
      <NativeSelect label="Member" flex={WIDTH} data={[ANY, ...members]} {...filter('member')} />
      <AgentSelect none="Any" flex={WIDTH} {...filter('agent_id')} />
      <ExactFilter name="target" label="Tool or action" placeholder="Its full name" />
      <ExactFilter name="token_id" label="Token" placeholder="Its id" />
      <DayFilters flex={WIDTH} />
    </Group>
  );
}

/** Applies when it is left or on Enter: each read of the log is itself logged. */
function ExactFilter({ name, ...field }: TextInputProps & { name: string }): ReactNode {
  const { value, onChange } = useFilters()(name);
  const [draft, setDraft] = useDraft(value);
  return (
    <TextInput
      {...field}
      flex={WIDTH}
      value={draft}
      onChange={(event) => setDraft(event.currentTarget.value)}
      onBlur={onChange}
      onKeyDown={(event) => event.key === 'Enter' && onChange(event)}
    />
  );
}
