import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 12 * 1024 * 1024;

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

let bytesSinceCollection = 0;

/**
 * An image leaves dead copies of itself as it is received. V8 counts such
 * buffers late, and under load lets hundreds of megabytes of them pile up, so it is prompted.
 */
export function noteGarbage(bytes: number): void {
  bytesSinceCollection += bytes;
  if (bytesSinceCollection < COLLECT_EVERY_BYTES) return;
  bytesSinceCollection = 0;
  setImmediate(collectGarbage);
}
