import { Refusal } from '@hubu/contracts';
import type { User } from '@hubu/contracts/hubu';
import type { Owner } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { readPageById } from '../paging';
import { initOwner } from './init-owner';

export function ownerHandlers(hubu: Hubu): HandlersFor<'initOwner' | 'getUser' | 'listUsers'> {
  const { prisma } = hubu.database;
  return {
    async initOwner(input, caller) {
      const owner = await hubu.writer.run(caller, initOwner(caller, input));
      if (owner instanceof Refusal) return owner;
      const { email, ...selected } = userView(owner);
      return selected;
    },

    getUser: async (_, caller) =>
      userView(await prisma.owner.findUniqueOrThrow({ where: { id: caller.ownerId } })),

    async listUsers(input, caller) {
      const page = await readPageById<Owner>(hubu.cursors, input, {
        owner: caller.ownerId,
        kind: 'users',
        fetch: (range) =>
          prisma.owner.findMany({
            // Only the installation knows of owners other than the one that it acts as.
            where: caller.isInstallation ? {} : { id: caller.ownerId },
            orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
            ...range,
          }),
      });
      if (page instanceof Refusal) return page;
      const users = page.rows.map((owner) => ({
        ...userView(owner),
        status: 'active',
        current: owner.id === caller.ownerId,
        created_at: owner.createdAt.toISOString(),
      }));
      return { users, next_cursor: page.next_cursor };
    },
  };
}

function userView({ id, username, displayName, email }: Owner): User {
  return { user_id: id, username, display_name: displayName, email };
}
