import { RESTORE } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import type { Authorization } from '../generated';
import { doubtHold } from '../spend/hold';
import { recordStep } from '../spend/record-step';

/** Leaves a hold for a person to reconcile. An unclaimed one is claimed, so that no executor can. */
export function putInDoubt(books: Books, authorization: Authorization): void {
  if (authorization.state === 'authorized') {
    recordStep(books, authorization, {
      outcomes: ['execution_started'],
      changes: {
        state: 'claimed',
        claimId: books.newUuid(),
        claimedBy: RESTORE,
        claimedAt: books.now,
        claimExpiresAt: books.now,
      },
    });
  }
  const reportDocumentId = books.documents.add({ reason: 'restored_from_backup' });
  doubtHold(books, authorization, { changes: { reportDocumentId } });
}
