import type { Reader } from '@hubu/database';
import { lookup } from '../books/lookup';
import {
  tables,
  type Agent,
  type Owner,
  type Policy,
  type PolicyChange,
  type PolicyRevision,
} from '../generated';

export const policyById = lookup(tables.policy, 'id');
export const policyByKey = lookup(tables.policy, 'ownerId', 'declarativeKey');
export const agentsOfPolicy = lookup(tables.agent, 'policyId');

export async function readRevision(
  reader: Reader,
  policy: Policy,
  revision: number,
): Promise<PolicyRevision | undefined> {
  const key = [policy.id, revision];
  return (await reader.find(tables.policyRevision, ['policyId', 'revision'], [key]))[0];
}

export function readRevisionsBefore(
  reader: Reader,
  policy: Policy,
  revision: number,
  take: number,
): Promise<PolicyRevision[]> {
  return reader.select(
    tables.policyRevision,
    'WHERE "policyId" = ? AND "revision" < ? ORDER BY "revision" DESC LIMIT ?',
    [policy.id, revision, take],
  );
}

export function readChangesBefore(
  reader: Reader,
  policy: Policy,
  sequence: bigint,
  take: number,
): Promise<PolicyChange[]> {
  return reader.select(
    tables.policyChange,
    'WHERE "policyId" = ? AND "sequence" < ? ORDER BY "sequence" DESC LIMIT ?',
    [policy.id, sequence, take],
  );
}

export function readOverridingAgents(
  reader: Reader,
  owner: Owner,
  before: bigint,
  take: number,
): Promise<Agent[]> {
  return reader.select(
    tables.agent,
    `WHERE "ownerId" = ? AND "sequence" < ? AND "policyId" IS NOT NULL
     ORDER BY "sequence" DESC LIMIT ?`,
    [owner.id, before, take],
  );
}

export function readDefaultOrUnassigned(
  reader: Reader,
  owner: Owner,
  before: bigint,
  take: number,
): Promise<Policy[]> {
  return reader.select(
    tables.policy,
    `WHERE "ownerId" = ? AND "sequence" < ? AND (
       "id" = ? OR NOT EXISTS (SELECT 1 FROM "Agent" WHERE "Agent"."policyId" = "Policy"."id")
     ) ORDER BY "sequence" DESC LIMIT ?`,
    [owner.id, before, owner.policyId, take],
  );
}
