import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and throws its last error if time runs out. */
export async function eventually<Result>(
  check: () => Promise<Result> | Result,
  timeoutMs = 20_000,
): Promise<Result> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}
