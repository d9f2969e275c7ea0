import type { AppliedPolicy, ShownPolicy } from '@hubu/contracts/hubu';
import type { Policy as PolicyText } from '@hubu/policy';
import { present } from '../books/present';
import { tables, type Policy } from '../generated';
import { assignmentOf, holdersOf } from './assignments';
import { mayKnowOf, type SelectedPolicy } from './select-policy';

type Head = Pick<
  ShownPolicy,
  'policy_id' | 'declarative_key' | 'display_name' | 'revision' | 'payload_hash'
>;

function headView(policy: Policy): Head {
  return {
    policy_id: policy.id,
    declarative_key: policy.declarativeKey,
    display_name: policy.displayName,
    revision: policy.revision,
    payload_hash: policy.payloadHash,
  };
}

export function summaryView(
  policy: Policy,
  text: PolicyText,
): Head & Pick<AppliedPolicy, 'policy_version' | 'default_decision'> {
  return {
    ...headView(policy),
    policy_version: text.version,
    default_decision: text.default_effect,
  };
}

export async function showPolicy(
  selection: SelectedPolicy,
): Promise<ShownPolicy & { policy: PolicyText }> {
  const { reader, documents, caller, owner, policy } = selection;
  await documents.load([policy.documentId]);
  const agents = await reader.find(tables.agent, ['policyId'], [[policy.id]]);
  const assignments = holdersOf(policy, owner, agents).map((holder) => {
    const attachedAt = present(holder.policyAttachedAt);
    return {
      ...assignmentOf(holder),
      attached_at: attachedAt.toISOString(),
      updated_at: (attachedAt > policy.updatedAt ? attachedAt : policy.updatedAt).toISOString(),
    };
  });
  return {
    ...headView(policy),
    created_at: policy.createdAt.toISOString(),
    updated_at: policy.updatedAt.toISOString(),
    policy: documents.get(policy.documentId),
    assignments: assignments.filter((assignment) => mayKnowOf(caller, assignment)),
  };
}
