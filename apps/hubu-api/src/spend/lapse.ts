import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { loadFunds } from '../budgets/store';
import { tables, type Authorization } from '../generated';
import { doubtHold, thaw } from './hold';
import { recordStep } from './record-step';
import { changesWhenDue, isApprovalOfCalls, isDue } from './states';
import { loadDue } from './store';

/**
 * Records what has fallen due, dated when it did. The writer runs it before an owner's commands,
 * so they see no state that time has overtaken.
 */
export const lapseWhatIsDue: Command<void> = command({
  lane: 'finalize',
  async load(books) {
    const due = await loadDue(books);
    await Promise.all(due.map(({ balanceIds }) => loadFunds(books, balanceIds)));
    return due;
  },
  decide(books, due) {
    for (const authorization of due) lapseIfDue(books, authorization);
  },
});

export function lapseIfDue(books: Books, authorization: Authorization): void {
  if (!isDue(authorization, books.now)) return;
  const step = { occurredAt: present(authorization.dueAt), changes: changesWhenDue(authorization) };
  if (authorization.state === 'claimed') {
    doubtHold(books, authorization, step);
  } else if (authorization.state === 'needs_approval') {
    recordStep(books, authorization, { ...step, outcomes: ['escalation_expired'] });
  } else if (isApprovalOfCalls(authorization)) {
    // It held nothing, so the journal has no release to record.
    books.update(tables.authorization, authorization, step.changes);
  } else {
    thaw(books, authorization);
    recordStep(books, authorization, { ...step, outcomes: ['authorization_released'] });
  }
}

/** Ends a waiting request or an approval of model calls, as if its time had run out just now. */
export function expireNow(books: Books, request: Authorization): void {
  const end = request.state === 'needs_approval' ? 'approvalExpiresAt' : 'expiresAt';
  books.update(tables.authorization, request, { dueAt: books.now, [end]: books.now });
  lapseIfDue(books, request);
}
