import { EMPTY_COMMAND } from '../books/command';
import type { Hubu } from '../hubu';
import { readOwnersWithDue } from './store';

export const SWEEP_PAUSE_MS = 30_000;

/**
 * Records what has fallen due for owners that have sent nothing since. The writer does that before
 * any command, so an empty one is enough.
 */
export async function sweep(
  { database, writer, sources }: Hubu,
  signal: AbortSignal,
): Promise<void> {
  const now = new Date(sources.nowMs());
  let ownerIds: string[];
  do {
    ownerIds = await readOwnersWithDue(database.reader, now);
    for (const ownerId of ownerIds) await writer.run({ ownerId }, EMPTY_COMMAND);
  } while (ownerIds.length > 0 && !signal.aborted);
}
