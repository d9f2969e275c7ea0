import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Owner } from '../generated';
import type { Hubu } from '../hubu';
import { readPageById } from '../paging';
import { readOwners } from './store';
import { userView } from './views';

/** Only the installation knows of owners other than the one that it acts as. */
export async function listUsers(
  { database: { prisma }, cursors }: Hubu,
  caller: Caller,
  input: HubuInput<'listUsers'>,
): Promise<HubuOutput<'listUsers'> | HubuRefusal> {
  const page = await readPageById<Owner>(cursors, input, {
    owner: caller.ownerId,
    kind: 'users',
    fetch: (range) => readOwners(prisma, caller.isInstallation ? undefined : caller.ownerId, range),
  });
  if (page instanceof Refusal) return page;
  const users = page.rows.map((owner) => ({
    ...userView(owner),
    status: 'active',
    current: owner.id === caller.ownerId,
    created_at: owner.createdAt.toISOString(),
  }));
  return { users, next_cursor: page.next_cursor };
}
