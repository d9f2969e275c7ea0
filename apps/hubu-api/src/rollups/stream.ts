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

/** SQLite reads on the event loop, so a long read must let waiting commands in between slices. */
export function letOthersRun(): Promise<void> {
  return nextTurn();
}
