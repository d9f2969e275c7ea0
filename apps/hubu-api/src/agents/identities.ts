import type { IdentityPayload } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import { present } from '../books/present';
import { tables, type Agent, type AgentRevision } from '../generated';
import { agentById, revisionByNumber, revisionsByFingerprint, revisionsByName } from './store';

export interface NameHolder {
  agent: Agent;
  /** False where the agent has since been renamed, and the name is only reserved for it. */
  isCurrent: boolean;
}

/** Names that differ only in letter case, or in how Unicode composes them, are one name. */
export function nameKeyOf(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

export async function loadNameHolder(books: Books, name: string): Promise<NameHolder | undefined> {
  const nameKey = nameKeyOf(name);
  const [revision] = await books.findAll(revisionsByName, books.owner.id, nameKey);
  const agent = revision && (await books.findOwn(agentById, revision.agentId));
  return agent && { agent, isCurrent: nameKeyOf(agent.displayName) === nameKey };
}

/** The agent that has this identity now, or had it before a rename. */
export async function loadFingerprintHolder(
  books: Books,
  fingerprint: string,
): Promise<Agent | undefined> {
  const [revision] = await books.findAll(revisionsByFingerprint, books.owner.id, fingerprint);
  return revision && books.findOwn(agentById, revision.agentId);
}

export async function loadCurrentRevision(books: Books, agent: Agent): Promise<AgentRevision> {
  return present(await books.findOwn(revisionByNumber, agent.id, agent.revision));
}

/** Records the name and revision number that `agent` now has, with the identity that goes with them. */
export function recordRevision(
  books: Books,
  agent: Agent,
  identity: { payload: IdentityPayload; fingerprint: string },
  change: Pick<AgentRevision, 'actor' | 'reason'>,
): AgentRevision {
  return books.insert(tables.agentRevision, {
    agentId: agent.id,
    revision: agent.revision,
    ownerId: agent.ownerId,
    displayName: agent.displayName,
    nameKey: nameKeyOf(agent.displayName),
    fingerprint: identity.fingerprint,
    documentId: books.documents.add(identity.payload),
    ...change,
    createdAt: books.now,
  });
}

/** For a refusal that points at the agent in the way. */
export function existingAgent(agent: Agent): Record<string, unknown> {
  return { existing_agent_id: agent.id, existing_display_name: agent.displayName };
}
