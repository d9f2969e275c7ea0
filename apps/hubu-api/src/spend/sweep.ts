import { command } from '../books/command';
import type { Hubu } from '../hubu';
import { readOwnersWithDue } from './store';

export const SWEEP_PAUSE_MS = 30_000;

/** The writer records what is due before any command, so an empty command is enough. */
export const nothing = command({ lane: 'finalize', load: async () => null, decide: () => null });

/** Records what has fallen due for owners that have sent nothing since. */
export async function sweep(
  { database, writer, sources }: Hubu,
  signal: AbortSignal,
): Promise<void> {
  const now = new Date(sources.nowMs());
  let ownerIds: string[];
  do {
    ownerIds = await readOwnersWithDue(database.reader, now);
    for (const ownerId of ownerIds) await writer.run({ ownerId }, nothing);
  } while (ownerIds.length > 0 && !signal.aborted);
}
