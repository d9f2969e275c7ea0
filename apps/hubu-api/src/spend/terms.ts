import type { ExecutionScope } from '@hubu/contracts/hubu';
import type { Documents } from '../books/documents';
import type { Authorization } from '../generated';
import type { Ruling } from '../policies/policy-in-force';
import type { Obstacle } from './means';

/** What an operation asks for. Two requests under one key are the same if all of these are. */
export const TERMS = [
  'amountUnits',
  'currency',
  'merchant',
  'category',
  'taskId',
  'reason',
  'leaseProfile',
] as const;

export type Terms = Pick<Authorization, (typeof TERMS)[number]> & {
  scope: ExecutionScope | null;
  provisionalPrice?: boolean | null;
};

/** The documents that its views read. */
export function documentIdsOf(authorization: Authorization): (string | null)[] {
  return [
    authorization.scopeDocumentId,
    authorization.rulingDocumentId,
    authorization.obstacleDocumentId,
    authorization.reportDocumentId,
  ];
}

export function scopeOf(
  documents: Documents,
  authorization: Pick<Authorization, 'scopeDocumentId'>,
): ExecutionScope | null {
  const id = authorization.scopeDocumentId;
  return id ? documents.get<ExecutionScope>(id) : null;
}

export function rulingOf(
  documents: Documents,
  authorization: Pick<Authorization, 'rulingDocumentId'>,
): Ruling {
  return documents.get<Ruling>(authorization.rulingDocumentId);
}

export function obstacleOf(documents: Documents, authorization: Authorization): Obstacle | null {
  const id = authorization.obstacleDocumentId;
  return id ? documents.get<Obstacle>(id) : null;
}
