import type { InputOf } from '@hubu/contracts';
import { SHARED_GROUP, type engramRoutes } from '@hubu/contracts/engram';
import { hashToken, newToken } from '@hubu/service';
import { tables } from '../generated';
import { emptyGroup } from '../groups/groups';
import type { Write } from '../writer';

type Routes = typeof engramRoutes;

export async function issueHubBearer(write: Write): Promise<string> {
  const token = newToken('engram_hub');
  await write(({ transaction }) =>
    transaction.execute('UPDATE "Installation" SET "hubBearerHash" = ?', [hashToken(token)]),
  );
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
    const member = [hubId, memberId];
    if (forget) {
      await transaction.execute('DELETE FROM "Member" WHERE "hubId" = ? AND "id" = ?', member);
      await transaction.execute(
        `DELETE FROM "Grant"
        WHERE "groupId" IN (SELECT "id" FROM "Group" WHERE "hubId" = ?) AND "memberId" = ?`,
        member,
      );
    }
    const ended = await transaction.query<{ hash: string }>(
      `DELETE FROM "Token" WHERE "hubId" = ? AND "memberId" = ? AND CAST("role" AS TEXT) <> ?
      RETURNING "hash"`,
      [...member, keep_role ?? ''],
    );
    return ended.map(({ hash }) => hash);
  });
}
