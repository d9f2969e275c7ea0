import { Refusal } from '@hubu/contracts';
import type { HubuOutput } from '@hubu/contracts/hubu';
import { loadAgent } from '../agents/store';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { DEFAULT_SOURCE, loadAssignedPolicy, reassign } from './assignments';

/** Returns an agent to its owner's default. The policy and its history stay. */
export function unassignPolicy(
  agentId: string,
  actor: string,
): Command<HubuOutput<'unassignPolicy'>> {
  return command({
    lane: 'administer',
    async load(books) {
      const agent = await loadAgent(books, agentId);
      if (agent instanceof Refusal) return agent;
      return { agent, policy: await loadAssignedPolicy(books, agent) };
    },
    decide(books, { agent, policy }) {
      if (!policy) {
        return refuse(
          'policy_not_assigned',
          "agent_id: this agent has no policy of its own; it already follows the owner's default",
        );
      }
      reassign(books, agent, { from: policy }, { actor, source: DEFAULT_SOURCE });
      return { agent_id: agent.id, policy_id: policy.id };
    },
  });
}
