import type { Agent } from '@hubu/contracts/hubu';
import { PAGE_SIZE } from './all-pages';
import type { HubuCalls } from './services';

export const AGENT_ID = /^agt_[0-9a-z]{12}$/;

/** The agent with this id, or else with this name in any case. */
export async function agentNamed(hubu: HubuCalls, nameOrId: string): Promise<Agent | undefined> {
  const wanted = foldName(nameOrId);
  if (!wanted) return undefined;
  const filter = AGENT_ID.test(wanted) ? { agent_ids: [wanted] } : { name: nameOrId };
  return (await hubu.listAgents(filter)).agents[0];
}

/** The names of these agents, by id. Only they are read, however many the owner has. */
export async function agentNames(
  hubu: HubuCalls,
  ids: readonly string[],
): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const unread = [...new Set(ids)];
  while (unread.length > 0) {
    const agent_ids = unread.splice(0, PAGE_SIZE);
    const { agents } = await hubu.listAgents({ agent_ids, limit: PAGE_SIZE });
    for (const { agent_id, display_name } of agents) names.set(agent_id, display_name);
  }
  return names;
}

export function foldName(name: string): string {
  return name.trim().normalize().toLowerCase();
}
