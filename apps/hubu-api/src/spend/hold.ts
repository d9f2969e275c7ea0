import type { Books } from '../books/books';
import { joinIds } from '../books/id-lists';
import { present } from '../books/present';
import { fundsOf, remainingUnits, type Funds } from '../budgets/funds';
import { moveDoubt, moveFunds } from '../budgets/move-funds';
import type { Authorization, Posting } from '../generated';
import { post, type Entry } from '../ledger/post';
import { recordStep, type Step } from './record-step';
import { scopeOf } from './terms';

/** Freezes the amount in all of `funds`, which must be able to cover it, and issues the token. */
export function placeHold(
  books: Books,
  authorization: Authorization,
  funds: readonly Funds[],
  step: Step & { ttlSeconds: number },
): void {
  if (funds.some((each) => remainingUnits(each) < authorization.amountUnits)) {
    throw new Error('a hold would pass its limit');
  }
  recordHold(books, authorization, funds, step);
}

/** The same whatever the limits, for money that is already spent. */
export function recordHold(
  books: Books,
  authorization: Authorization,
  funds: readonly Funds[],
  { outcomes, changes, ttlSeconds }: Step & { ttlSeconds: number },
): void {
  const own = present(funds[0]);
  const expiresAt = books.secondsFromNow(ttlSeconds);
  recordStep(books, authorization, {
    outcomes: [...outcomes, 'authorized'],
    consulted: own,
    changes: {
      ...changes,
      state: 'authorized',
      dueAt: expiresAt,
      expiresAt,
      tokenId: books.newUuid(),
      holdId: books.newUuid(),
      budgetVersionId: own.budget.versionId,
      balanceIds: joinIds(funds.map(({ balance }) => balance.id)),
    },
  });
  moveFunds(books, funds, { frozenUnits: authorization.amountUnits, openHolds: 1 });
}

/** Returns a hold's funds, less what it consumed. The caller records the step. */
export function thaw(books: Books, authorization: Authorization, consumedUnits = 0n): void {
  const funds = fundsOf(books, authorization.balanceIds);
  const frozenUnits = -(authorization.amountUnits + authorization.excessUnits);
  moveFunds(books, funds, { frozenUnits, consumedUnits, openHolds: -1 });
  if (authorization.state === 'reconciliation_required') {
    moveDoubt(books, funds, authorization.claimId, frozenUnits);
  }
}

/** Leaves a claim, with its hold, for a person to reconcile. */
export function doubtHold(
  books: Books,
  authorization: Authorization,
  { changes, occurredAt }: Pick<Step, 'changes' | 'occurredAt'> = {},
): void {
  const { balanceIds, claimId, amountUnits } = authorization;
  moveDoubt(books, fundsOf(books, balanceIds), claimId, amountUnits);
  recordStep(books, authorization, {
    outcomes: ['reconciliation_required'],
    occurredAt,
    changes: { ...changes, state: 'reconciliation_required', dueAt: null },
  });
}

export function releaseHold(
  books: Books,
  authorization: Authorization,
  { outcomes, changes }: Step,
): void {
  thaw(books, authorization);
  recordStep(books, authorization, {
    outcomes,
    changes: { ...changes, state: 'released', dueAt: null, finalizedAt: books.now },
  });
}

/** Ends a hold at its cost: the posting, the balances and the state change as one. */
export function settleHold(
  books: Books,
  authorization: Authorization,
  entry: Pick<Entry, 'source' | 'total' | 'evidence'>,
  { outcomes, changes }: Step,
): Posting {
  const { balanceIds } = authorization;
  const scope = scopeOf(books.documents, authorization);
  const posting = post(books, {
    ...entry,
    attribution: {
      agentId: authorization.agentId,
      accountId: authorization.accountId,
      budgetId: present(fundsOf(books, balanceIds)[0]).budget.id,
      budgetVersionId: present(authorization.budgetVersionId),
      balanceIds: present(balanceIds),
      authorizationId: authorization.id,
      providerId: scope?.provider.id ?? null,
      billingMerchantId: scope?.billing_merchant.id ?? null,
      model: scope?.model ?? null,
    },
  });
  thaw(books, authorization, posting.chargeUnits);
  recordStep(books, authorization, {
    outcomes,
    changes: {
      ...changes,
      state: 'settled',
      dueAt: null,
      finalizedAt: books.now,
      settlementId: books.newUuid(),
      postingId: posting.id,
    },
  });
  return posting;
}
