import type { Books } from '../books/books';
import { tables, type Authorization } from '../generated';

const MAX_PER_BATCH = 1000;

/** Requests that wait, and holds that no person has been asked about. Only these fall due. */
export function loadUnfinished(books: Books): Promise<Authorization[]> {
  return books.select(
    tables.authorization,
    `WHERE "ownerId" = ? AND "dueAt" IS NOT NULL LIMIT ${MAX_PER_BATCH}`,
    [books.owner.id],
  );
}
