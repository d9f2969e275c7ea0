import type { SpendRequest } from '@hubu/contracts/hubu';

export const STATUSES: Record<SpendRequest['status'], { label: string; color: string }> = {
  needs_approval: { label: 'Waiting', color: 'yellow' },
  authorized: { label: 'Held', color: 'indigo' },
  claimed: { label: 'Running', color: 'indigo' },
  reconciliation_required: { label: 'In doubt', color: 'orange' },
  settled: { label: 'Paid', color: 'teal' },
  released: { label: 'Released', color: 'gray' },
  expired: { label: 'Expired', color: 'gray' },
  denied: { label: 'Denied', color: 'red' },
};
