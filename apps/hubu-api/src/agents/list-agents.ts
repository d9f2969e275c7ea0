import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { refuse } from '../books/refusals';
import type { Agent } from '../generated';
import type { Hubu } from '../hubu';
import { readPageById } from '../paging';
import { nameKeyOf } from './identities';

export async function listAgents(
  { database: { prisma }, cursors }: Hubu,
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
    nameKey === undefined
      ? undefined
      : await prisma.agentRevision.findMany({ where: { ownerId, nameKey } });
  const among = [
    caller.agentId && [caller.agentId],
    input.agent_ids,
    everNamed?.map(({ agentId }) => agentId),
  ];
  const page = await readPageById<Agent>(cursors, input, {
    owner: caller.ownerId,
    kind: 'agents',
    filters: { all, nameKey, ids: input.agent_ids?.join() },
    fetch: (range) =>
      prisma.agent.findMany({
        where: { ownerId, AND: among.flatMap((ids) => (ids ? { id: { in: [...ids] } } : [])) },
        orderBy: all
          ? [{ createdAt: 'desc' }, { sequence: 'desc' }, { id: 'desc' }]
          : { sequence: 'desc' },
        ...range,
      }),
  });
  if (page instanceof Refusal) return page;

  const owners = await prisma.owner.findMany({
    where: { id: { in: page.rows.map((agent) => agent.ownerId) } },
  });
  const usernames = new Map(owners.map((owner) => [owner.id, owner.username]));
  const rows = page.rows.filter(
    ({ displayName }) => !everNamed || nameKeyOf(displayName) === nameKey,
  );
  return {
    agents: rows.map((agent) => ({
      agent_id: agent.id,
      display_name: agent.displayName,
      description: agent.description,
      owner_user_id: agent.ownerId,
      owner_username: usernames.get(agent.ownerId) ?? null,
      agent_type: 'agent',
      status: 'active',
      account_id: agent.accountId,
      account_status: 'active',
      created_at: agent.createdAt.toISOString(),
    })),
    next_cursor: page.next_cursor,
  };
}
