import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { SpendingTarget } from '../generated';
import type { Hubu } from '../hubu';
import { readPage } from '../paging';
import { targetView } from './allocation';
import { readOwnerBudgets, readTargets } from './store';

export async function listTargets(
  { database: { prisma, reader }, cursors, sources }: Hubu,
  { ownerId }: Caller,
  { all = false, ...paging }: HubuInput<'listSpendingTargets'>,
): Promise<HubuOutput<'listSpendingTargets'> | HubuRefusal> {
  const now = new Date(sources.nowMs());
  const filter = { ownerId, liveAt: all ? undefined : now };
  const page = await readPage<SpendingTarget>(cursors, paging, {
    owner: ownerId,
    kind: 'spending_targets',
    filters: { all },
    positionOf: (target) => target.sequence,
    fetch: (before, take) => readTargets(prisma, filter, before, take),
  });
  if (page instanceof Refusal) return page;

  const budgets = page.rows.length > 0 ? await readOwnerBudgets(reader, ownerId) : [];
  const targets = page.rows.map((target) => targetView(target, budgets, now));
  return { targets, next_cursor: page.next_cursor };
}
