import { EMPTY_COMMAND } from '../books/command';
import type { Hubu } from '../hubu';
import { wakeStranded } from '../notifications/stranded';
import { readOwnersOutOfStep } from './store';

export const SWEEP_PAUSE_MS = 30_000;

/**
 * Records what has fallen due, or that the clock went back, for owners that have sent nothing since.
 * The writer does both before any command, so an empty one is enough.
 */
export async function sweep(
  { database, writer, sources }: Hubu,
  signal: AbortSignal,
): Promise<void> {
  await wakeStranded(database, new Date(sources.nowMs()));
  let ownerIds: string[];
  do {
    ownerIds = await readOwnersOutOfStep(database.reader, new Date(sources.nowMs()));
    for (const ownerId of ownerIds) await writer.run({ ownerId }, EMPTY_COMMAND);
  } while (ownerIds.length > 0 && !signal.aborted);
}
