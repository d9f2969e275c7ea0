import { repeat } from '@hubu/service';
import type { Parts } from '../parts';
import type { OperationStore } from './store';

const RETENTION_MS = 90 * 86_400_000;
const PAUSE_MS = 3_600_000;
/** Small enough that spends which share its commit are not held up. */
const BATCH_SIZE = 200;

export function startArchiving(
  { availability, logger }: Parts,
  store: OperationStore,
): () => Promise<void> {
  return repeat({ name: 'archiving operations', pauseMs: PAUSE_MS, logger }, async (signal) => {
    const before = new Date(Date.now() - RETENTION_MS);
    while (!signal.aborted && availability.conditions.store === 'available') {
      if ((await store.archive(before, BATCH_SIZE)) < BATCH_SIZE) return;
    }
  });
}
