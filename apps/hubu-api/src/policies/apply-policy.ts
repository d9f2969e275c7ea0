import { Refusal } from '@hubu/contracts';
import type { AppliedPolicy, ApplyPolicyInput, HubuRefusal } from '@hubu/contracts/hubu';
import { loadAgent } from '../agents/store';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables, type Policy } from '../generated';
import {
  assignmentOf,
  audit,
  DEFAULT_SOURCE,
  loadAssignedPolicy,
  loadHolders,
  reassign,
  type Author,
  type Holder,
} from './assignments';
import type { Draft } from './draft';
import { summaryView } from './show';
import { policyByKey } from './store';
import { loadUnknownIdWarnings, sharedChangeWarnings } from './warnings';

/** Makes the draft the current revision of its key, and assigns it. Repeating it changes nothing. */
export function applyPolicy(
  draft: Draft,
  input: ApplyPolicyInput,
  actor: string,
): Command<AppliedPolicy> {
  const author = { actor, source: input.source ?? DEFAULT_SOURCE };
  return command({
    lane: 'administer',
    async load(books) {
      const holder = input.agent_id ? await loadAgent(books, input.agent_id) : books.owner;
      if (holder instanceof Refusal) return holder;
      const stored = await books.findOwn(policyByKey, books.owner.id, draft.key);
      return {
        holder,
        stored,
        others: stored ? (await loadHolders(books, stored)).filter((one) => one !== holder) : [],
        replaced: await loadAssignedPolicy(books, holder),
        unknownIds: await loadUnknownIdWarnings(books, draft.text),
      };
    },
    decide(books, { holder, stored, others, replaced, unknownIds }): AppliedPolicy | HubuRefusal {
      const conflict = findConflict(input, stored);
      if (conflict) return conflict;

      const affected = [holder, ...others];
      const changed = stored?.payloadHash !== draft.payloadHash;
      const policy = changed ? revise(books, stored, draft, affected, author) : stored;
      if (input.display_name && input.display_name !== policy.displayName) {
        books.update(tables.policy, policy, {
          displayName: input.display_name,
          updatedAt: books.now,
        });
        const hashes = { oldHash: policy.payloadHash, newHash: policy.payloadHash };
        if (stored) audit(books, policy, affected, { action: 'renamed', ...hashes, ...author });
      }
      const assignment_changed = replaced?.id !== policy.id;
      if (assignment_changed) reassign(books, holder, { from: replaced, to: policy }, author);

      const shared = changed ? sharedChangeWarnings(policy, others) : [];
      const warnings = [...draft.warnings, ...unknownIds, ...shared];
      return {
        ...assignmentOf(holder),
        ...summaryView(policy, draft.text),
        changed,
        assignment_changed,
        warnings: warnings.length > 0 ? warnings : undefined,
      };
    },
  });
}

function findConflict(
  input: ApplyPolicyInput,
  stored: Policy | undefined,
): HubuRefusal | undefined {
  const { expected_revision = null, expected_hash = null } = input;
  const isStale =
    (expected_revision !== null && expected_revision !== stored?.revision) ||
    (expected_hash !== null && expected_hash !== stored?.payloadHash);
  if (!isStale) return undefined;
  return refuse(
    'policy_revision_conflict',
    stored
      ? `the policy is at revision ${stored.revision}, which is not what was expected; review that revision, then apply again`
      : 'no policy has this key yet; check the key, or leave out expected_revision and expected_hash to create it',
    {
      expected_revision,
      current_revision: stored?.revision ?? null,
      expected_hash,
      current_hash: stored?.payloadHash ?? null,
    },
  );
}

function revise(
  books: Books,
  stored: Policy | undefined,
  { key, text, payloadHash }: Draft,
  affected: readonly Holder[],
  author: Author,
): Policy {
  const oldHash = stored?.payloadHash ?? null;
  const content = {
    revision: (stored?.revision ?? 0) + 1,
    payloadHash,
    documentId: books.documents.add(text),
  };
  if (stored) books.update(tables.policy, stored, { ...content, updatedAt: books.now });
  const policy =
    stored ??
    books.insert(tables.policy, {
      id: books.newId('pol'),
      ownerId: books.owner.id,
      sequence: books.nextSequence(),
      declarativeKey: key,
      displayName: key,
      createdAt: books.now,
      updatedAt: books.now,
      ...content,
    });

  books.insert(tables.policyRevision, {
    policyId: policy.id,
    ownerId: policy.ownerId,
    ...content,
    ...author,
    createdAt: books.now,
  });
  audit(books, policy, affected, { action: 'applied', oldHash, newHash: payloadHash, ...author });
  return policy;
}
