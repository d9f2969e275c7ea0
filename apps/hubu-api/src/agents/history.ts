import { Refusal } from '@hubu/contracts';
import type {
  AgentHistory,
  AgentRevision as ShownRevision,
  HubuInput,
  HubuRefusal,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { present } from '../books/present';
import type { AgentRevision } from '../generated';
import type { Hubu } from '../hubu';
import { readPage } from '../paging';
import { readAgent, readRevisions } from './store';

/** Pages the renames. The aliases are the fingerprints that lead to this agent, oldest first. */
export async function readAgentHistory(
  { database: { reader }, cursors }: Hubu,
  caller: Caller,
  input: HubuInput<'getAgentHistory'>,
): Promise<AgentHistory | HubuRefusal> {
  const agent = await readAgent(reader, caller, input.agent_id);
  if (agent instanceof Refusal) return agent;
  const all = await readRevisions(reader, agent);

  const page = await readPage<AgentRevision>(cursors, input, {
    owner: caller.ownerId,
    kind: 'agent_history',
    filters: { agentId: agent.id },
    positionOf: ({ revision }) => revision,
    fetch: async (before, take) => all.slice(1, Number(before)).slice(-take).reverse(),
  });
  if (page instanceof Refusal) return page;

  return {
    agent_id: agent.id,
    display_name: agent.displayName,
    identity_fingerprint: present(all.at(-1)).fingerprint,
    current_revision: agent.revision,
    registered_at: agent.createdAt.toISOString(),
    revisions: page.rows.map((row) => revisionView(row, present(all[row.revision - 1]))),
    fingerprint_aliases: aliasesOf(all),
    next_cursor: page.next_cursor,
  };
}

export function revisionView(revision: AgentRevision, previous: AgentRevision): ShownRevision {
  return {
    revision: revision.revision,
    changes: [
      { field: 'display_name', old_value: previous.displayName, new_value: revision.displayName },
    ],
    previous_identity_fingerprint: previous.fingerprint,
    identity_fingerprint: revision.fingerprint,
    actor: revision.actor,
    reason: present(revision.reason),
    created_at: revision.createdAt.toISOString(),
  };
}

function aliasesOf(revisions: readonly AgentRevision[]): AgentHistory['fingerprint_aliases'] {
  const firstUses = new Map<string, AgentRevision>();
  for (const revision of revisions) {
    if (!firstUses.has(revision.fingerprint)) firstUses.set(revision.fingerprint, revision);
  }
  return [...firstUses.values()].map(({ fingerprint, revision, createdAt }) => ({
    identity_fingerprint: fingerprint,
    source: revision === 0 ? 'registration' : 'rename',
    revision,
    created_at: createdAt.toISOString(),
  }));
}
