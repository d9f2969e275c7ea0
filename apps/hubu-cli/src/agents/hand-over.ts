import type { Cli } from '../frame/cli';
import { agentIdOf } from '../lookup/find-agent';
import { warnOfPendingRevocations } from '../members/warnings';
import { hubuOf } from '../services/clients';
import { administer } from '../services/hub-tools';

export async function transferAgent(
  cli: Cli,
  { to }: { to: string },
  agent: string,
): Promise<void> {
  const agent_id = await agentIdOf(hubuOf(cli), agent);
  const done = await administer(cli, 'synapse_transfer_agent', { agent_id, email: to });
  cli.out.result(done, () => {
    cli.out.line(`${agent} now acts under ${done.member.name}.`);
    cli.out.note('Its tokens and keys are unchanged. Replace any that someone leaving has seen.');
  });
}

export async function removeAgent(cli: Cli, _: object, agent: string): Promise<void> {
  const agent_id = await agentIdOf(hubuOf(cli), agent);
  const done = await administer(cli, 'synapse_remove_agent', { agent_id });
  cli.out.result(done, () =>
    cli.out.line(`Revoked every token and key of ${agent}. Its budgets and history stay.`),
  );
  warnOfPendingRevocations(cli, done);
}
