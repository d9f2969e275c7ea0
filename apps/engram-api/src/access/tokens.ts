import type { InputOf } from '@hubu/contracts';
import { SHARED_GROUP, type engramRoutes } from '@hubu/contracts/engram';
import { hashToken, newToken } from '@hubu/service';
import { tables } from '../generated';
import type { Write } from '../writer';
import { deleteMember, deleteTokens, emptyGroup, storeHubBearerHash } from './store';

type Routes = typeof engramRoutes;

export async function issueHubBearer(write: Write): Promise<string> {
  const token = newToken('engram_hub');
  await write(({ transaction }) => storeHubBearerHash(transaction, hashToken(token)));
  return token;
}

/** A hub comes into being here, with its shared group, at its first token. */
export async function issueToken(
  write: Write,
  input: InputOf<Routes['issueToken']>,
): Promise<string> {
  const { hub_id: hubId, member_id: memberId, name, email = null, role } = input;
  const token = newToken('engram');
  await write(async ({ transaction, nextNumber }) => {
    const shared = emptyGroup(nextNumber(), hubId, SHARED_GROUP, 'write');
    await transaction.insert(tables.group, [shared], { skipExisting: true });
    const member = { hubId, id: memberId, name, email };
    await transaction.insert(tables.member, [member], { skipExisting: true });
    await transaction.update(tables.member, [member], email ? ['name', 'email'] : ['name']);
    await transaction.insert(tables.token, [
      {
        hash: hashToken(token),
        hubId,
        memberId,
        memberName: name,
        agentId: input.agent_id ?? null,
        role,
        createdAt: new Date(),
      },
    ]);
  });
  return token;
}

/** Gives the hashes of the tokens that it ended. */
export function revokeTokens(
  write: Write,
  { hub_id: hubId, member_id: memberId, keep_role, forget }: InputOf<Routes['revokeTokens']>,
): Promise<string[]> {
  return write(async ({ transaction }) => {
    if (forget) await deleteMember(transaction, hubId, memberId);
    return deleteTokens(transaction, { hubId, memberId }, keep_role);
  });
}
