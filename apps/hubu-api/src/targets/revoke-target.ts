import type { SpendingTarget } from '@hubu/contracts/hubu';
import { command, type Command } from '../books/command';
import { notFound, refuse } from '../books/refusals';
import { tables } from '../generated';
import { targetView } from './allocation';
import { loadOwnerBudgets, targetById } from './store';

export function revokeTarget(id: string, actor: string): Command<{ target: SpendingTarget }> {
  return command({
    lane: 'administer',
    load: (books) => Promise.all([books.findOwn(targetById, id), loadOwnerBudgets(books)]),
    decide(books, [target, budgets]) {
      if (!target) return notFound('target');
      if (target.revokedAt) return refuse('target_revoked', 'this target is already revoked');
      books.update(tables.spendingTarget, target, { revokedAt: books.now, revokedBy: actor });
      return { target: targetView(target, budgets, books.now) };
    },
  });
}
