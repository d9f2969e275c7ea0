import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { refuse } from '../books/refusals';
import { readById } from '../books/rows-by-id';
import { tables, type Agent } from '../generated';
import type { Hubu } from '../hubu';
import { readPageById } from '../paging';
import { nameKeyOf } from './identities';
import { readAgents, readEverNamed } from './store';

export async function listAgents(
  { database: { prisma, reader }, cursors }: Hubu,
  caller: Caller,
  input: HubuInput<'listAgents'>,
): Promise<HubuOutput<'listAgents'> | HubuRefusal> {
  if (input.operational_probe) return { agents: [], next_cursor: null };
  const all = input.all ?? false;
  if (all && !caller.isInstallation) {
    return refuse('forbidden', "all: only the installation may list every owner's agents");
  }

  const ownerId = all ? undefined : caller.ownerId;
  const nameKey = input.name === undefined ? undefined : nameKeyOf(input.name.trim());
  const everNamed =
    nameKey === undefined ? undefined : await readEverNamed(prisma, ownerId, nameKey);
  const own = caller.agentId ? [caller.agentId] : undefined;
  const among = [own, input.agent_ids, everNamed].filter((ids) => ids !== undefined);
  const page = await readPageById<Agent>(cursors, input, {
    owner: caller.ownerId,
    kind: 'agents',
    filters: { all, nameKey, ids: input.agent_ids?.join() },
    fetch: (range) => readAgents(prisma, { ownerId, among }, range),
  });
  if (page instanceof Refusal) return page;

  const rows = page.rows.filter(
    ({ displayName }) => !everNamed || nameKeyOf(displayName) === nameKey,
  );
  const ownerIds = rows.map((agent) => agent.ownerId);
  const owners = await readById(reader, tables.owner, ownerIds);
  return {
    agents: rows.map((agent) => ({
      agent_id: agent.id,
      display_name: agent.displayName,
      description: agent.description,
      owner_user_id: agent.ownerId,
      owner_username: owners(agent.ownerId).username,
      agent_type: 'agent',
      status: 'active',
      account_id: agent.accountId,
      account_status: 'active',
      created_at: agent.createdAt.toISOString(),
    })),
    next_cursor: page.next_cursor,
  };
}
