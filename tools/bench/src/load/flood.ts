import { setTimeout as sleep } from 'node:timers/promises';

/** Each waiting request has a connection of its own, and a machine has only so many ports. */
const MAX_WAITING = 8000;
const TICK_MS = 5;

export interface Flood {
  /** Below what was asked if the sender, which shares the machine, could not keep up. */
  sentPerSecond: number;
  servedMs: number[];
  shedMs: number[];
  /** Any other ending, such as a broken connection. */
  failures: string[];
}

/** Sends at a set rate without waiting for answers, as independent clients do. */
export async function flood(
  work: () => Promise<unknown>,
  perSecond: number,
  seconds: number,
): Promise<Flood> {
  const ended = { servedMs: [] as number[], shedMs: [] as number[], failures: [] as string[] };
  const waiting = new Set<Promise<unknown>>();
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;
  let sent = 0;

  for (; elapsed() < seconds; await sleep(TICK_MS)) {
    for (const due = elapsed() * perSecond; sent < due && waiting.size < MAX_WAITING; sent++) {
      const sentAt = performance.now();
      const request: Promise<unknown> = work()
        .then(
          () => ended.servedMs.push(performance.now() - sentAt),
          (error: Error) =>
            /overloaded/i.test(error.message)
              ? ended.shedMs.push(performance.now() - sentAt)
              : ended.failures.push(error.message),
        )
        .finally(() => waiting.delete(request));
      waiting.add(request);
    }
  }
  const sentPerSecond = sent / elapsed();
  await Promise.all(waiting);
  return { sentPerSecond, ...ended };
}
