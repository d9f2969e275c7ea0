import type { Agent } from '@hubu/contracts/hubu';
import { AGENT_ID, agentNamed, agentNames } from '@hubu/workflows';
import { CliError } from '../frame/cli-error';
import type { AccountFilterOptions } from '../frame/options';
import type { Hubu } from '../services/clients';

/** The agent with this id, or else with this name in any case. */
export async function findAgent(hubu: Hubu, nameOrId: string): Promise<Agent> {
  const agent = await agentNamed(hubu, nameOrId);
  if (agent) return agent;
  throw new CliError(
    `You have no agent "${nameOrId}".`,
    'See them with "hubu agent list", or add one with "hubu agent add".',
    {
      code: 'agent_not_found',
    },
  );
}

/** An id goes to Hubu as it is, which saves a request. */
export async function agentIdOf(hubu: Hubu, nameOrId: string): Promise<string> {
  return AGENT_ID.test(nameOrId) ? nameOrId : (await findAgent(hubu, nameOrId)).agent_id;
}

export async function agentFilter(
  hubu: Hubu,
  { agentId }: { agentId?: string },
): Promise<{ agent_id?: string }> {
  return agentId === undefined ? {} : { agent_id: await agentIdOf(hubu, agentId) };
}

export async function accountFilters(
  hubu: Hubu,
  options: AccountFilterOptions,
): Promise<{ agent_id?: string; account_id?: string }> {
  return { ...(await agentFilter(hubu, options)), account_id: options.accountId };
}

/** For tables: gives the name of an agent of these rows from its id. */
export async function loadAgentNames(
  hubu: Hubu,
  rows: readonly { agent_id: string | null }[],
): Promise<(agentId: string | null) => string | null> {
  const names = await agentNames(
    hubu,
    rows.flatMap(({ agent_id }) => agent_id ?? []),
  );
  return (agentId) => agentId && (names.get(agentId) ?? agentId);
}
