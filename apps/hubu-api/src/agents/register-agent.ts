import type { HubuRefusal, Registration, RegistrationEnvelope } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables, type Agent, type AgentVersion } from '../generated';
import {
  existingAgent,
  loadCurrentRevision,
  loadFingerprintHolder,
  loadNameHolder,
  recordRevision,
  type NameHolder,
} from './identities';
import { versionByFingerprint } from './store';

interface Known {
  agent: Agent;
  isAlias: boolean;
  version: AgentVersion | undefined;
}

/** The fingerprint says who an agent is. Its name only has to be free when it is new. */
export function registerAgent(
  envelope: RegistrationEnvelope,
  actor: string,
): Command<Registration> {
  return command({
    lane: 'administer',
    async load(books) {
      const known = await loadKnown(books, envelope);
      const holder = known ? undefined : await loadNameHolder(books, displayNameOf(envelope));
      return { known, holder };
    },
    decide(books, { known, holder }): Registration | HubuRefusal {
      if (holder) return nameTaken(holder);
      const agent = known?.agent ?? createAgent(books, envelope, actor);
      const version = known?.version ?? createVersion(books, agent, envelope);
      const session = books.insert(tables.agentSession, {
        id: books.newId('ags'),
        ownerId: agent.ownerId,
        versionId: version.id,
        actor,
        createdAt: books.now,
      });
      return {
        user_id: agent.ownerId,
        agent_id: agent.id,
        agent_pub_id: agent.id,
        version_id: version.id,
        account_id: agent.accountId,
        session_id: session.id,
        ...resolutionOf(known),
      };
    },
  });
}

function displayNameOf({ review, identity }: RegistrationEnvelope): string {
  return review?.display_name ?? identity.payload.agent_name.trim();
}

async function loadKnown(books: Books, envelope: RegistrationEnvelope): Promise<Known | undefined> {
  const agent = await loadFingerprintHolder(books, envelope.identity.fingerprint);
  if (!agent) return undefined;
  const [current, version] = await Promise.all([
    loadCurrentRevision(books, agent),
    books.findOwn(versionByFingerprint, agent.id, envelope.version.fingerprint),
  ]);
  return { agent, version, isAlias: current.fingerprint !== envelope.identity.fingerprint };
}

function nameTaken({ agent, isCurrent }: NameHolder): HubuRefusal {
  return isCurrent
    ? refuse(
        'display_name_conflict',
        `agent ${agent.id} has this name, with another identity; choose another name, or register exactly as that agent did`,
        existingAgent(agent),
      )
    : refuse(
        'agent_name_reserved',
        `agent ${agent.id} had this name before a rename, and it stays reserved; choose another name`,
        existingAgent(agent),
      );
}

function createAgent(books: Books, envelope: RegistrationEnvelope, actor: string): Agent {
  const agent = books.insert(tables.agent, {
    id: books.newId('agt'),
    ownerId: books.owner.id,
    sequence: books.nextSequence(),
    accountId: books.newId('aga'),
    displayName: displayNameOf(envelope),
    description: envelope.review?.description ?? null,
    revision: 0,
    createdAt: books.now,
    poolIds: null,
    policyId: null,
    policyAttachedAt: null,
  });
  recordRevision(books, agent, envelope.identity, { actor, reason: null });
  return agent;
}

function createVersion(
  books: Books,
  agent: Agent,
  { version }: RegistrationEnvelope,
): AgentVersion {
  return books.insert(tables.agentVersion, {
    id: books.newId('agv'),
    ownerId: agent.ownerId,
    agentId: agent.id,
    fingerprint: version.fingerprint,
    documentId: books.documents.add(version.payload),
    createdAt: books.now,
  });
}

function resolutionOf(known?: Known): Pick<Registration, 'identity_resolution' | 'warnings'> {
  if (!known?.isAlias) return { identity_resolution: known ? 'reused' : 'created' };
  const message = `this agent has been renamed; register it as ${JSON.stringify(known.agent.displayName)} from now on`;
  return { identity_resolution: 'alias', warnings: [{ code: 'stale_agent_identity', message }] };
}
