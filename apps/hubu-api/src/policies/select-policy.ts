import { Refusal } from '@hubu/contracts';
import type { HubuRefusal, PolicySelector } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { readAgent } from '../agents/store';
import { notFound, refuse } from '../books/refusals';
import { tables, type Owner, type Policy } from '../generated';
import { readSnapshot, type Hubu, type Snapshot } from '../hubu';
import { readOwner } from '../owners/store';
import type { Assignment } from './assignments';

export interface SelectedPolicy extends Snapshot {
  caller: Caller;
  owner: Owner;
  policy: Policy;
}

/** Runs `read` on the policy that a selector names, all in one snapshot. */
export function readSelected<Result>(
  hubu: Hubu,
  caller: Caller,
  selector: PolicySelector,
  read: (selection: SelectedPolicy) => Promise<Result>,
): Promise<Result | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const owner = await readOwner(snapshot.reader, caller.ownerId);
    const policy = await selectPolicy(snapshot, caller, owner, selector);
    return policy instanceof Refusal ? policy : read({ ...snapshot, caller, owner, policy });
  });
}

/** An agent may learn that its policy is the default or its own, but not who else has it. */
export function mayKnowOf(caller: Caller, { agent_id }: Assignment): boolean {
  return caller.agentId === null || agent_id === null || agent_id === caller.agentId;
}

/** An agent's key reads only the policy that governs it, which is also what no selector means. */
async function selectPolicy(
  { reader }: Snapshot,
  caller: Caller,
  owner: Owner,
  selector: PolicySelector,
): Promise<Policy | HubuRefusal> {
  const agentId = selector.agent_id ?? caller.agentId;
  const agent = agentId ? await readAgent(reader, caller, agentId) : undefined;
  if (agent instanceof Refusal) return agent;

  const inForce = agent?.policyId ?? owner.policyId;
  const id = selector.policy_id ?? inForce;
  if (!id) {
    return refuse('policy_not_assigned', 'no policy is assigned yet; an owner must apply one');
  }
  const [policy] = await reader.find(tables.policy, ['id'], [[id]]);
  const isVisible = policy?.ownerId === owner.id && (caller.agentId === null || id === inForce);
  return isVisible ? policy : notFound('policy');
}
