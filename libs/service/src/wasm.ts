import { setFlagsFromString } from 'node:v8';

/** Optimizing the WebAssembly in Prisma and undici takes some 30 MB, and little time is spent in it. */
export function skipOptimizingWasm(): void {
  setFlagsFromString('--liftoff-only');
}
