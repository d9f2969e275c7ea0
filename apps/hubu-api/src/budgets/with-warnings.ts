import { Refusal } from '@hubu/contracts';
import type { Budget, TargetWarning } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import type { Command } from '../books/command';

/** The advisory targets that the owner's budgets exceed, within this budget's window. */
type Warn = (changed: Budget) => TargetWarning[];
export type WarnOfTargets = (books: Books) => Promise<Warn>;

/** Warns in the change's own transaction, so that nothing can fail once the change is durable. */
export function withWarnings<Result>(
  warnOfTargets: WarnOfTargets,
  change: Command<Result>,
  budgetOf: (result: Result) => Budget,
): Command<Result & { spending_target_warnings: TargetWarning[] }> {
  return {
    lane: change.lane,
    async load(books) {
      const loaded = await change.load(books);
      return loaded instanceof Refusal ? loaded : { loaded, warn: await warnOfTargets(books) };
    },
    decide(books, { loaded, warn }: { loaded: unknown; warn: Warn }) {
      const result = change.decide(books, loaded);
      if (result instanceof Refusal) return result;
      return { ...result, spending_target_warnings: warn(budgetOf(result)) };
    },
  };
}
