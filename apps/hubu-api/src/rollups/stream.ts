import { setImmediate as nextTurn } from 'node:timers/promises';

/**
 * The postings or transitions of one owner, agent or budget. They are numbered under the owner's
 * lock and never change, so whatever has been summed up to some number stays true.
 */
export interface Stream {
  column: 'ownerId' | 'agentId' | 'budgetId';
  id: string;
}

/** The most rows that one statement may pass over. It takes a few milliseconds. */
export const SLICE_ROWS = 2048;
/** The same for whole rows, or rows that each take some work. */
export const WIDE_SLICE_ROWS = 512;

export function streamOf(scope: { ownerId: string; agentId: string | null }): Stream {
  return scope.agentId
    ? { column: 'agentId', id: scope.agentId }
    : { column: 'ownerId', id: scope.ownerId };
}

/** A command takes this many turns of the event loop, from its connection to its commit. */
const TURNS_OF_A_COMMAND = 5;

/** SQLite reads on the event loop, so a long read lets waiting commands through between slices. */
export async function letOthersRun(): Promise<void> {
  for (let turn = 0; turn < TURNS_OF_A_COMMAND; turn++) await nextTurn();
}
