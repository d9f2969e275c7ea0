import { Refusal } from '@hubu/contracts';
import { SHARED_GROUP, type GroupAccess, type MemoryResult } from '@hubu/contracts/engram';
import type { Reader } from '@hubu/database';
import { groupNamed } from '../access/reach';
import { tables, type Group } from '../generated';
import type { ToolHandlers } from '../tool-handlers';

const MAX_GROUPS = 200;

type Stored = Group['everyone'];

const stored = (access: GroupAccess): Stored => (access === 'read-write' ? 'write' : access);
const shown = (access: Stored): GroupAccess => (access === 'write' ? 'read-write' : access);

export function emptyGroup(id: bigint, hubId: string, name: string, everyone: Stored): Group {
  return { id, hubId, name, everyone, documentCount: 0, chunkCount: 0, termCount: 0n };
}

export const groupHandlers = {
  async engram_list_groups({ database }, { reach }) {
    const keys = [...reach.keys()].map((id) => [id]);
    const collections = await database.reader.find(tables.collection, ['groupId'], keys);
    collections.sort((first, second) => first.name.localeCompare(second.name));
    return {
      groups: [...reach.values()].map(({ id, name, writable }) => ({
        group: name,
        access: shown(writable ? 'write' : 'read'),
        collections: collections
          .filter(({ groupId }) => groupId === id)
          .map((collection) => ({
            name: collection.name,
            document_count: collection.documentCount,
          })),
      })),
    };
  },

  engram_create_group: ({ write }, { hubId }, { group: name, everyone = 'none' }) =>
    write(async ({ transaction, nextNumber }) => {
      const groups = await transaction.find(tables.group, ['hubId'], [[hubId]]);
      if (groups.some((group) => group.name === name)) {
        return new Refusal('group_exists', `the group "${name}" exists; choose another name`);
      }
      if (groups.length >= MAX_GROUPS) {
        return new Refusal('too_many_groups', `a hub has at most ${MAX_GROUPS}; delete one first`);
      }
      const group = emptyGroup(nextNumber(), hubId, name, stored(everyone));
      await transaction.insert(tables.group, [group]);
      return describeAccess(transaction, group);
    }),

  async engram_delete_group({ write }, caller, { group: name }) {
    const group = groupNamed(caller, name);
    if (group instanceof Refusal) return group;
    if (name === SHARED_GROUP) {
      return new Refusal('permission_denied', 'every hub keeps this group; limit access instead');
    }
    return write(async ({ transaction }) => {
      const held = await transaction.select(tables.document, 'WHERE "groupId" = ? LIMIT 1', [
        group.id,
      ]);
      if (held.length > 0) {
        return new Refusal('group_not_empty', 'purge its documents first, deleted ones included');
      }
      await transaction.execute('DELETE FROM "Group" WHERE "id" = ?', [group.id]);
      return { group: name };
    });
  },

  async engram_set_access({ write }, caller, { group: name, member, access }) {
    const group = groupNamed(caller, name);
    if (group instanceof Refusal) return group;
    return write(async ({ transaction }) => {
      if (member === undefined) {
        const changed = { ...group, everyone: stored(access) };
        await transaction.update(tables.group, [changed], ['everyone']);
        return describeAccess(transaction, changed);
      }
      const [found] = await transaction.select(
        tables.member,
        'WHERE "hubId" = ? AND ("id" = ? OR "email" = ?)',
        [caller.hubId, member, member.toLowerCase()],
      );
      if (!found) {
        const message = 'no member has that email or id; an invited person must join first';
        return new Refusal('member_not_found', message);
      }
      const grant = { groupId: group.id, memberId: found.id, access: stored(access) };
      await transaction.execute('DELETE FROM "Grant" WHERE "memberId" = ? AND "groupId" = ?', [
        found.id,
        group.id,
      ]);
      if (access !== 'none') await transaction.insert(tables.grant, [grant]);
      return describeAccess(transaction, group);
    });
  },

  async engram_list_access({ database }, caller, { group: name }) {
    const group = groupNamed(caller, name);
    return group instanceof Refusal ? group : describeAccess(database.reader, group);
  },
} satisfies Partial<ToolHandlers>;

async function describeAccess(
  reader: Reader,
  group: Group,
): Promise<MemoryResult<'engram_list_access'>> {
  const granted = await reader.query<{ id: string; name: string; access: Stored }>(
    `SELECT "id", "name", "access" FROM "Grant" JOIN "Member" ON "id" = "memberId"
    WHERE "groupId" = ? AND "hubId" = ? ORDER BY "name"`,
    [group.id, group.hubId],
  );
  return {
    group: group.name,
    everyone: shown(group.everyone),
    members: granted.map(({ id, name, access }) => ({
      member_id: id,
      name,
      access: shown(access),
    })),
  };
}
