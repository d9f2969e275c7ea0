import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import type { Outcome } from '../books/outcomes';
import { present } from '../books/present';
import { loadFunds } from '../budgets/store';
import { tables, type Authorization } from '../generated';
import { thaw } from './hold';
import { recordStep } from './record-step';
import { changesWhenDue, isDue, type LapsingState } from './states';
import { loadDue } from './store';

const OUTCOME_WHEN_DUE: Record<LapsingState, Outcome> = {
  needs_approval: 'escalation_expired',
  authorized: 'authorization_released',
  claimed: 'reconciliation_required',
};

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
  const state = authorization.state as LapsingState;
  if (state === 'authorized') thaw(books, authorization);
  recordStep(books, authorization, {
    outcomes: [OUTCOME_WHEN_DUE[state]],
    occurredAt: present(authorization.dueAt),
    changes: changesWhenDue(authorization),
  });
}

/** Ends a request that waits for a person, as if its time had run out just now. */
export function expireRequest(books: Books, request: Authorization): void {
  books.update(tables.authorization, request, { dueAt: books.now, approvalExpiresAt: books.now });
  lapseIfDue(books, request);
}
