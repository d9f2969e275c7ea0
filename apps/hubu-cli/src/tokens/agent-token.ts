import type { OutputOf } from '@hubu/contracts';
import type { hubRoutes } from '@hubu/contracts/hub';
import type { Agent, IssuedCredential } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { hubOf, hubuOf } from '../frame/services';

export type IssuedToken = OutputOf<typeof hubRoutes.createToken>;

/** Issues a Hubu key for the agent, and an MCP token that carries that key alone. */
export async function issueAgentToken(
  cli: Cli,
  { agent_id, account_id }: Pick<Agent, 'agent_id' | 'account_id'>,
  wanted: { name?: string; role?: string; requests_per_minute?: number },
): Promise<{ key: IssuedCredential; token: IssuedToken }> {
  const [hubu, hub] = [hubuOf(cli), hubOf(cli)];
  const key = await hubu.createCredential({ kind: 'agent', agent_id, name: wanted.name });
  try {
    const agent = { agent_id, account_id, api_key: key.token };
    return { key, token: await hub.createToken({ ...wanted, agent }) };
  } catch (error) {
    // Nobody has seen this key, so failing to revoke it leaves only a stray row.
    await Promise.allSettled([hubu.revokeCredential({ credential_id: key.credential_id })]);
    throw error;
  }
}
