import type { Agent } from '@hubu/contracts/hubu';
import { eachPage } from './all-pages';
import type { HubuCalls } from './services';

export const AGENT_ID = /^agt_[0-9a-z]{12}$/;

/** The agent with this id, or else with this name in any case. */
export async function agentNamed(hubu: HubuCalls, nameOrId: string): Promise<Agent | undefined> {
  const wanted = foldName(nameOrId);
  const key = AGENT_ID.test(wanted) ? 'agent_id' : 'display_name';
  for await (const { agents } of eachPage(hubu.listAgents)) {
    const agent = agents.find((candidate) => foldName(candidate[key]) === wanted);
    if (agent) return agent;
  }
  return undefined;
}

export function foldName(name: string): string {
  return name.trim().normalize().toLowerCase();
}
