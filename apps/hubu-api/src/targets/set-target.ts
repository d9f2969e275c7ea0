import { Refusal } from '@hubu/contracts';
import { requestedUnits, type SetTargetInput, type SpendingTarget } from '@hubu/contracts/hubu';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { overlaps, requestedWindow } from '../budgets/window';
import { tables } from '../generated';
import { targetView } from './allocation';
import { loadOwnerBudgets, loadTargets } from './store';

export function setTarget(
  input: SetTargetInput,
  actor: string,
): Command<{ target: SpendingTarget }> {
  return command({
    lane: 'administer',
    load: (books) => Promise.all([loadTargets(books), loadOwnerBudgets(books)]),
    decide(books, [targets, budgets]) {
      const window = requestedWindow(input, books.now);
      if (window instanceof Refusal) return window;
      const rival = targets.find((target) => overlaps(target, window));
      if (rival) {
        return refuse(
          'target_overlap',
          `spending target ${rival.id} covers part of this window; revoke it, or choose another window`,
          { target_id: rival.id },
        );
      }
      const target = books.insert(tables.spendingTarget, {
        id: books.newId('tgt'),
        ownerId: books.owner.id,
        sequence: books.nextSequence(),
        amountUnits: requestedUnits(input),
        ...window,
        createdBy: actor,
        revokedBy: null,
      });
      return { target: targetView(target, budgets, books.now) };
    },
  });
}
