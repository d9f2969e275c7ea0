import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { fundsOf } from '../budgets/funds';
import { moveFunds } from '../budgets/move-funds';
import { tables, type Authorization, type Posting } from '../generated';
import { post, type Entry } from '../ledger/post';

export const adjustmentsOf = lookup(tables.posting, 'originalId');

/** Each correction reads its whole chain. */
export const MAX_CORRECTIONS = 100;

/** Why an adjustment was posted, and by whom. */
export interface Correction {
  /** None on an executor's, which replays by its receipt. */
  key: string | null;
  reason: string;
  evidence: string;
  actor: string;
}

export function byPosition(left: Posting, right: Posting): number {
  return Number(left.position - right.position);
}

/** A claim's settlement and then its adjustments, which must have been loaded. */
export function chainOf(books: Books, { postingId }: Authorization): Posting[] {
  if (!postingId) return [];
  const adjustments = books.known(adjustmentsOf, postingId).toSorted(byPosition);
  return [books.get(tables.posting, postingId), ...adjustments];
}

/**
 * Brings a settled cost to a new total. No limit holds it back, and the budget that paid takes the
 * difference in any status: the ledger follows the bill.
 */
export function adjust(
  books: Books,
  previous: Posting,
  { total, evidence }: Pick<Entry, 'total' | 'evidence'>,
  correction: Correction,
): Posting {
  const posting = post(books, {
    source: 'ExternallyBilledClearing',
    total,
    previous,
    attribution: previous,
    evidence: { ...evidence, correctionDocumentId: books.documents.add(correction) },
  });
  moveFunds(books, fundsOf(books, posting.balanceIds), { consumedUnits: posting.chargeUnits });
  return posting;
}
