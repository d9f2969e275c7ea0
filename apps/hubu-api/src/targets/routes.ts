import { Refusal } from '@hubu/contracts';
import type { SpendingTarget } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { readPage } from '../paging';
import { targetView } from './allocation';
import { revokeTarget } from './revoke-target';
import { setTarget } from './set-target';
import { liveAt, readOwnerBudgets } from './store';

export function targetHandlers(
  hubu: Hubu,
): HandlersFor<'setSpendingTarget' | 'listSpendingTargets' | 'revokeSpendingTarget'> {
  const { prisma } = hubu.database;
  return {
    setSpendingTarget: (input, caller) => hubu.writer.run(caller, setTarget(input, caller.actor)),

    revokeSpendingTarget: ({ target_id }, caller) =>
      hubu.writer.run(caller, revokeTarget(target_id, caller.actor)),

    async listSpendingTargets({ all = false, ...paging }, { ownerId }) {
      const now = new Date(hubu.sources.nowMs());
      const page = await readPage<SpendingTarget>(hubu.cursors, paging, {
        owner: ownerId,
        kind: 'spending_targets',
        filters: { all },
        positionOf: (target) => target.sequence,
        fetch: (before, take) =>
          prisma.spendingTarget.findMany({
            where: { ownerId, sequence: { lt: before }, ...(all ? {} : liveAt(now)) },
            orderBy: { sequence: 'desc' },
            take,
          }),
      });
      if (page instanceof Refusal) return page;

      const budgets = await readOwnerBudgets(prisma, ownerId);
      const targets = page.rows.map((target) => targetView(target, budgets, now));
      return { targets, next_cursor: page.next_cursor };
    },
  };
}
