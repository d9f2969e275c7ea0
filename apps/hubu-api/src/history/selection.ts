import type { HubuErrorCode, HubuRefusal } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Caller } from '../access/caller';
import { notFound, refuse } from '../books/refusals';
import { tables, type Agent } from '../generated';

/** Whose history a read covers: one agent's, or with nulls the whole owner's. */
export interface Selection {
  ownerId: string;
  agentId: string | null;
  accountId: string | null;
}

/** An agent's key selects its own agent, whether or not it says so. */
export async function readSelection(
  reader: Reader,
  caller: Caller,
  filters: { agent_id?: string; account_id?: string },
  mismatchCode: HubuErrorCode = 'invalid_query',
): Promise<Selection | HubuRefusal> {
  const find = async (column: 'id' | 'accountId', value?: string): Promise<Agent | undefined> => {
    const agents = value ? await reader.find(tables.agent, [column], [[value]]) : [];
    return agents.find(({ ownerId, id }) => caller.reaches({ ownerId, agentId: id }));
  };
  const [named, holder] = await Promise.all([
    find('id', filters.agent_id ?? caller.agentId ?? undefined),
    find('accountId', filters.account_id),
  ]);
  if (filters.agent_id && !named) return notFound('agent');
  if (filters.account_id && !holder) return notFound('account');
  if (named && holder && named.id !== holder.id) {
    return refuse(
      mismatchCode,
      "account_id: is not that agent's account; send only one of the two",
    );
  }
  const agent = named ?? holder;
  return {
    ownerId: caller.ownerId,
    agentId: agent?.id ?? null,
    accountId: agent?.accountId ?? null,
  };
}
