import type { Owner } from '../generated';
import { EMPTY_LEDGER_HEAD } from '../ledger/chain';

export const DEFAULT_DISPLAY_NAME = 'Hubu User';

export function newOwner(
  id: string,
  names: Pick<Owner, 'username' | 'displayName' | 'email'>,
  now: Date,
): Owner {
  return {
    id,
    ...names,
    createdAt: now,
    policyId: null,
    policyAttachedAt: null,
    scopeCount: 0,
    frozenIds: null,
    webhookIds: null,
    sequence: 0n,
    changedAt: now,
    postingCount: 0n,
    ledgerHead: EMPTY_LEDGER_HEAD,
  };
}
