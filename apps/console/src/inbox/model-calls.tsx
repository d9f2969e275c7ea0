import { describeDuration, MAX_APPROVAL_SECONDS, type ModelCalls } from '@hubu/contracts/hubu';
import { Alert, Group, NativeSelect, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ApprovalMeter, EndApproval } from '../approvals/approved-calls';
import { formatMoney, formatTime, personOf } from '../display/format';
import { AmountField } from '../forms/fields';

const HOUR = 3600;
const DURATIONS = [HOUR / 4, HOUR, 4 * HOUR, 8 * HOUR, 24 * HOUR, 168 * HOUR, MAX_APPROVAL_SECONDS];

/** What is offered, for the person to change. */
export function TermsFields({ calls }: { calls: ModelCalls }): ReactNode {
  const { amount, duration_seconds: offered } = calls;
  const durations = [...new Set([...DURATIONS, offered])];
  return (
    <Group grow align="flex-start">
      <AmountField
        name="amount"
        label="Amount in all"
        defaultValue={amount.display}
        currency={amount.currency}
      />
      <NativeSelect
        name="duration_seconds"
        label="Lasts"
        defaultValue={offered}
        data={durations.map((each) => ({ value: `${each}`, label: describeDuration(each) }))}
      />
    </Group>
  );
}

/** Where an approval stands, once it has been given. */
export function ApprovedCalls({ id, calls }: { id: string; calls: ModelCalls }): ReactNode {
  const end = formatTime(calls.ends_at ?? '');
  if (!calls.in_force) {
    return (
      <Alert color="gray" title="Ended">
        This approval ended on {end}
        {calls.ended_by && `, by ${personOf(calls.ended_by)}`}. Its calls cost{' '}
        {formatMoney(calls.consumed_amount)}.
      </Alert>
    );
  }
  return (
    <Stack gap="sm">
      <Alert color="teal" title="Approved">
        The agent can call this model until {end}.
      </Alert>
      <ApprovalMeter calls={calls} />
      <EndApproval id={id} button={{ variant: 'default', size: 'md' }} />
    </Stack>
  );
}
