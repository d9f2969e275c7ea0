import { Refusal } from '@hubu/contracts';
import type { Reader } from '@hubu/database';
import type { Group, Member, PrismaClient } from '../generated';

export async function findMember(
  prisma: PrismaClient,
  hubId: string,
  emailOrId: string,
  { orRemoved = false } = {},
): Promise<Member | Refusal> {
  const key = emailOrId.toLowerCase();
  const member = await prisma.member.findFirst({
    where: { hubId, OR: [{ email: key }, { id: key }], ...(!orRemoved && { removedAt: null }) },
  });
  return (
    member ??
    new Refusal(
      'member_not_found',
      'no member of this hub has that email or id; someone invited becomes one by accepting',
    )
  );
}

export async function findGroup(
  prisma: PrismaClient,
  hubId: string,
  name: string,
): Promise<Group | Refusal> {
  const group = await prisma.group.findUnique({ where: { hubId_name: { hubId, name } } });
  return (
    group ?? new Refusal('group_not_found', `this hub has no group "${name}"; create it first`)
  );
}

export async function hubsWithUntoldChanges(reader: Reader): Promise<string[]> {
  const rows = await reader.query<{ hubId: string }>(
    'SELECT DISTINCT "hubId" FROM "Member" WHERE "isChangeUntold"',
  );
  return rows.map(({ hubId }) => hubId);
}
