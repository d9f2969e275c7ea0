import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuRefusal, PolicyHistory } from '@hubu/contracts/hubu';
import type { Cursors } from '@hubu/cursor';
import type { Assignment } from './assignments';
import { mayKnowOf, type SelectedPolicy } from './select-policy';
import { readChangesBefore, readRevisionsBefore } from './store';

/** One cursor carries on in both lists, each of which gives up to `limit` rows a page. */
type Position = [revision: number, sequence: number];

export async function readPolicyHistory(
  { reader, documents, caller, owner, policy }: SelectedPolicy,
  cursors: Cursors,
  { limit, cursor }: HubuInput<'getPolicyHistory'>,
): Promise<PolicyHistory | HubuRefusal> {
  const binding = { owner: owner.id, kind: 'policy_history', filters: { policyId: policy.id } };
  const start: Position = [policy.revision + 1, Number(owner.sequence) + 1];
  const position = cursor === undefined ? start : cursors.read<Position>(binding, cursor);
  if (position instanceof Refusal) return position;

  const revisions = await readRevisionsBefore(reader, policy, position[0], limit);
  const found = await readChangesBefore(reader, policy, BigInt(position[1]), limit + 1);
  const changes = found.slice(0, limit);
  await documents.load([
    ...revisions.map((revision) => revision.documentId),
    ...changes.map((change) => change.assignmentsDocumentId),
  ]);
  // Every revision has an audit entry, so the audit trail is the list that ends last.
  const next = found.length > limit && [revisions.at(-1)?.revision ?? 1, changes.at(-1)?.sequence];

  return {
    policy_id: policy.id,
    revisions: revisions.map((revision) => ({
      policy_id: policy.id,
      revision: revision.revision,
      payload_hash: revision.payloadHash,
      policy: documents.get(revision.documentId),
      actor: revision.actor,
      source: revision.source,
      created_at: revision.createdAt.toISOString(),
    })),
    audit: changes.map((change) => ({
      policy_id: policy.id,
      actor: change.actor,
      source: change.source,
      occurred_at: change.occurredAt.toISOString(),
      old_hash: change.oldHash,
      new_hash: change.newHash,
      affected_assignments: documents
        .get<Assignment[]>(change.assignmentsDocumentId)
        .filter((assignment) => mayKnowOf(caller, assignment)),
      action: change.action,
    })),
    next_cursor: next ? cursors.issue(binding, next) : null,
  };
}
