import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';

/** Outlasts another command's look at the lock. */
const LOCK_WAIT_MS = 300;

const lockFile = (home: string): string => join(home, 'up.lock');
const pidFile = (home: string): string => join(home, 'up.pid');

/**
 * Makes this process the one supervisor of a home, and gives the function that ends that, or
 * undefined if there is one already. Node has no file locks, so SQLite takes this one. The system
 * drops it when its holder dies, so it is never stale.
 */
export function lockHome(home: string): (() => void) | undefined {
  writeFileSync(lockFile(home), '', { flag: 'a', mode: 0o600 });
  const lock = new Sqlite(lockFile(home), { timeout: LOCK_WAIT_MS });
  if (isBusy(lock, 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')) {
    lock.close();
    return undefined;
  }
  writeFileSync(pidFile(home), `${process.pid}\n`, { mode: 0o600 });
  return () => {
    rmSync(pidFile(home), { force: true });
    lock.close();
  };
}

/** The supervisor's process id. The file counts only under the lock, as ids are reused. */
export function findSupervisor(home: string): number | undefined {
  if (!existsSync(lockFile(home))) return undefined;
  const lock = new Sqlite(lockFile(home), { readonly: true, timeout: 0 });
  const held = isBusy(lock, 'PRAGMA schema_version');
  lock.close();
  if (!held) return undefined;
  try {
    return Number(readFileSync(pidFile(home), 'utf8')) || undefined;
  } catch {
    return undefined;
  }
}

function isBusy(lock: Sqlite.Database, sql: string): boolean {
  try {
    lock.exec(sql);
    return false;
  } catch (error) {
    if (error instanceof Sqlite.SqliteError && error.code === 'SQLITE_BUSY') return true;
    throw error;
  }
}
