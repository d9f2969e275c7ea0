import type { AuditRowView } from '@hubu/contracts/hub';
import { Group, NativeSelect, TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { AgentSelect } from '../agents/agent-choice';
import { useDraft } from '../display/use-draft';
import { useFilters } from '../display/use-filters';
import { timesOf } from '../ledger/days';
import { memberOptions, useMembers } from '../members/use-roster';

export const EVENTS: Record<AuditRowView['event'], string> = {
  tool_call: 'Tool call',
  admin_action: 'Admin action',
  sign_in: 'Sign-in',
  rate_limit: 'Rate limit',
};

export const OUTCOME_COLORS: Record<AuditRowView['outcome'], string> = {
  ok: 'green',
  error: 'red',
  denied: 'red',
  parked: 'orange',
  unknown: 'gray',
};

const PASSED_ON = ['event', 'outcome', 'member', 'agent_id', 'target', 'token_id'];
const WIDTH = '1 1 min(40%, 200px)';
const ANY = { value: '', label: 'Any' };

/** The filters in the address, as the tool and the export take them. */
export function useAuditFilters(): Record<string, string> {
  const filter = useFilters();
  const { from, before } = timesOf({ first: filter('first').value, last: filter('last').value });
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
  const outcomes = Object.keys(OUTCOME_COLORS);
  const members = memberOptions(useMembers().data);
  return (
    <Group gap="sm">
      <NativeSelect label="Event" flex={WIDTH} data={[ANY, ...events]} {...filter('event')} />
      <NativeSelect label="Outcome" flex={WIDTH} data={[ANY, ...outcomes]} {...filter('outcome')} />
      <NativeSelect label="Member" flex={WIDTH} data={[ANY, ...members]} {...filter('member')} />
      <AgentSelect none="Any" flex={WIDTH} {...filter('agent_id')} />
      <ExactFilter name="target" label="Tool or action" placeholder="Its full name" />
      <ExactFilter name="token_id" label="Token" placeholder="Its id" />
      <TextInput type="date" label="From" flex={WIDTH} {...filter('first')} />
      <TextInput type="date" label="To" flex={WIDTH} {...filter('last')} />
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
