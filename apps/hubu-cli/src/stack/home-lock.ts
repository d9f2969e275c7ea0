import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFileLocked, takeFileLock } from '@hubu/file-lock';

/** Outlasts another command's look at the lock. */
const LOCK_WAIT_MS = 300;

const lockFile = (home: string): string => join(home, 'up.lock');
const pidFile = (home: string): string => join(home, 'up.pid');

/**
 * Makes this process the one supervisor of a home, and gives the function that ends that, or
 * undefined if there is one already.
 */
export function lockHome(home: string): (() => void) | undefined {
  const lock = takeFileLock(lockFile(home), LOCK_WAIT_MS);
  if (!lock) return undefined;
  writeFileSync(pidFile(home), `${process.pid}\n`, { mode: 0o600 });
  return () => {
    rmSync(pidFile(home), { force: true });
    lock.close();
  };
}

/** The supervisor's process id. The file counts only under the lock, as ids are reused. */
export function findSupervisor(home: string): number | undefined {
  if (!isFileLocked(lockFile(home))) return undefined;
  try {
    return Number(readFileSync(pidFile(home), 'utf8')) || undefined;
  } catch {
    // It is just starting or stopping.
    return undefined;
  }
}
