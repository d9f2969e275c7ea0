import type { SpendRequest } from '@hubu/contracts/hubu';

interface Standing {
  label: string;
  color: string;
}

export const STATUSES: Record<SpendRequest['status'], Standing> = {
  needs_approval: { label: 'Waiting', color: 'yellow' },
  authorized: { label: 'Held', color: 'indigo' },
  claimed: { label: 'Running', color: 'indigo' },
  reconciliation_required: { label: 'In doubt', color: 'orange' },
  settled: { label: 'Paid', color: 'teal' },
  released: { label: 'Released', color: 'gray' },
  expired: { label: 'Expired', color: 'gray' },
  denied: { label: 'Denied', color: 'red' },
};

/** An approval of model calls holds nothing, so the usual words would mislead. */
export function standingOf({ status, approves_calls }: SpendRequest): Standing {
  if (!approves_calls) return STATUSES[status];
  return status === 'authorized'
    ? { label: 'Calls approved', color: 'teal' }
    : { label: 'Approval ended', color: 'gray' };
}
