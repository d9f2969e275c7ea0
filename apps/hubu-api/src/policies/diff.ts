import { isDeepStrictEqual } from 'node:util';
import type { HubuInput, HubuRefusal, PolicyDiff } from '@hubu/contracts/hubu';
import type { Policy as PolicyText } from '@hubu/policy';
import { refuse } from '../books/refusals';
import type { SelectedPolicy } from './select-policy';
import { readRevision } from './store';

/** Lists compare whole and a policy has no other nesting, so these are all its paths. */
const PATHS = ['default_effect', 'id', 'rules', 'version'] as const;

export async function diffPolicy(
  { reader, documents, policy }: SelectedPolicy,
  { from_revision, to_revision = policy.revision }: HubuInput<'diffPolicy'>,
): Promise<PolicyDiff | HubuRefusal> {
  const older = await readRevision(reader, policy, from_revision);
  const newer = await readRevision(reader, policy, to_revision);
  if (!older || !newer) {
    return refuse(
      'policy_revision_not_found',
      `${older ? 'to' : 'from'}_revision: this policy's revisions run from 1 to ${policy.revision}`,
    );
  }

  await documents.load([older.documentId, newer.documentId]);
  const from = documents.get<PolicyText>(older.documentId);
  const to = documents.get<PolicyText>(newer.documentId);
  return {
    policy_id: policy.id,
    from_revision,
    to_revision,
    from_hash: older.payloadHash,
    to_hash: newer.payloadHash,
    changed_paths: PATHS.filter((path) => !isDeepStrictEqual(from[path], to[path])),
    from,
    to,
  };
}
