import { requestedUnits, type CreateBudgetInput, type HubuRefusal } from '@hubu/contracts/hubu';
import { formatUnits, MAX_UNITS } from '@hubu/money';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { refuse } from '../books/refusals';
import { tables, type Budget, type BudgetVersion } from '../generated';
import { blankBalance, type Funds } from './funds';
import { windowStatus, type Window } from './window';

type Change = Pick<BudgetVersion, 'limitUnits' | 'reason' | 'actor'>;

/** Stores a budget or a pool, with its first version. */
export function openBudget(
  books: Books,
  caller: Caller,
  input: Pick<CreateBudgetInput, 'amount' | 'amount_cents' | 'every' | 'timezone'>,
  place: Window & Pick<Budget, 'agentId' | 'poolName' | 'ancestorIds' | 'currency'>,
): Funds {
  const timeZone = input.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const budget = books.insert(tables.budget, {
    id: books.newId('bgt'),
    ownerId: books.owner.id,
    sequence: books.nextSequence(),
    ...place,
    every: input.every ?? null,
    timeZone: input.every ? timeZone : null,
    revokedBy: null,
    versionId: books.newId('bgv'),
    revision: 1,
    limitUnits: requestedUnits(input),
  });
  storeVersion(books, budget, null, { reason: null, actor: caller.actor });
  return { budget, balance: blankBalance(budget, books.now) };
}

/** Sets the limit of the present period and of those to come. Earlier ones keep theirs. */
export function appendVersion(
  books: Books,
  { budget, balance }: Funds,
  { limitUnits, ...why }: Change,
): BudgetVersion {
  const predecessorId = budget.versionId;
  const next = { versionId: books.newId('bgv'), revision: budget.revision + 1, limitUnits };
  books.update(tables.budget, budget, next);
  books.update(tables.balance, balance, { baseUnits: limitUnits });
  return storeVersion(books, budget, predecessorId, why);
}

function storeVersion(
  books: Books,
  budget: Budget,
  predecessorId: string | null,
  why: Omit<Change, 'limitUnits'>,
): BudgetVersion {
  return books.insert(tables.budgetVersion, {
    id: budget.versionId,
    ownerId: budget.ownerId,
    budgetId: budget.id,
    revision: budget.revision,
    predecessorId,
    limitUnits: budget.limitUnits,
    ...why,
    createdAt: books.now,
  });
}

export function refuseEnded(budget: Budget, now: Date): HubuRefusal | undefined {
  const status = windowStatus(budget, now);
  return status === 'revoked' || status === 'expired'
    ? refuse(`budget_${status}`, `the budget is ${status}; create a new one`)
    : undefined;
}

export function refuseUncountable(limitUnits: bigint): HubuRefusal | undefined {
  return limitUnits > MAX_UNITS
    ? refuse('invalid_amount', `amount: would take the limit above ${formatUnits(MAX_UNITS)}`)
    : undefined;
}
