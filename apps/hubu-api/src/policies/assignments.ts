import type { Books } from '../books/books';
import { present } from '../books/present';
import { tables, type Agent, type Owner, type Policy, type PolicyChange } from '../generated';
import { agentsOfPolicy, policyById } from './store';

/** Whoever can have a policy: an agent, or an owner on behalf of all their other agents. */
export type Holder = Agent | Owner;

export interface Assignment {
  scope: 'user_default' | 'agent_override';
  agent_id: string | null;
}

export type Author = Pick<PolicyChange, 'actor' | 'source'>;

export const DEFAULT_SOURCE = 'api';

function isAgent(holder: Holder): holder is Agent {
  return 'accountId' in holder;
}

export function assignmentOf(holder: Holder): Assignment {
  return isAgent(holder)
    ? { scope: 'agent_override', agent_id: holder.id }
    : { scope: 'user_default', agent_id: null };
}

/** The owner first, then agents in the order of their registration. */
export function holdersOf(policy: Policy, owner: Owner, agents: readonly Agent[]): Holder[] {
  const ordered = agents.toSorted((left, right) => Number(left.sequence - right.sequence));
  return [owner, ...ordered].filter((holder) => holder.policyId === policy.id);
}

export async function loadHolders(books: Books, policy: Policy): Promise<Holder[]> {
  return holdersOf(policy, books.owner, await books.findAll(agentsOfPolicy, policy.id));
}

export async function loadAssignedPolicy(
  books: Books,
  holder: Holder,
): Promise<Policy | undefined> {
  return holder.policyId ? present(await books.findOwn(policyById, holder.policyId)) : undefined;
}

/** Moves a holder from one policy to another, either of which may be none, and audits both. */
export function reassign(
  books: Books,
  holder: Holder,
  { from, to }: { from?: Policy; to?: Policy },
  author: Author,
): void {
  const changes = { policyId: to?.id ?? null, policyAttachedAt: to ? books.now : null };
  if (isAgent(holder)) books.update(tables.agent, holder, changes);
  else books.update(tables.owner, holder, changes);

  const hashes = { oldHash: from?.payloadHash ?? null, newHash: to?.payloadHash ?? null };
  if (from) audit(books, from, [holder], { action: 'unassigned', ...hashes, ...author });
  if (to) audit(books, to, [holder], { action: 'assigned', ...hashes, ...author });
}

export function audit(
  books: Books,
  policy: Policy,
  affected: readonly Holder[],
  change: Author & Pick<PolicyChange, 'action' | 'oldHash' | 'newHash'>,
): void {
  books.insert(tables.policyChange, {
    policyId: policy.id,
    sequence: books.nextSequence(),
    ownerId: policy.ownerId,
    ...change,
    assignmentsDocumentId: books.documents.add(affected.map(assignmentOf)),
    occurredAt: books.now,
  });
}
