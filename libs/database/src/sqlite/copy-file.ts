import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { DatabaseRefusedError } from '../faults';
import { syncToDisk } from '../sync-to-disk';
import { sqlitePath } from './open-sqlite';

const ALL_PAGES = 2 ** 31 - 1;

/** Copies one moment of a file that a service may be writing. The copy appears only when whole. */
export async function copySqliteFile(sourceUrl: string, targetUrl: string): Promise<void> {
  const [source, target] = [existingSqlitePath(sourceUrl), sqlitePath(targetUrl)];
  if (existsSync(target)) {
    throw new DatabaseRefusedError(`${target} exists already. Move it away first.`);
  }
  const partial = `${target}.partial`;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  writeFileSync(partial, '', { mode: 0o600 });
  const connection = new Sqlite(source, { readonly: true });
  // In one step, since a copy made in several starts again at each of the service's commits.
  await connection.backup(partial, { progress: () => ALL_PAGES }).finally(() => connection.close());
  syncToDisk(partial);
  renameSync(partial, target);
  syncToDisk(dirname(target));
}

export function vacuum(path: string): void {
  new Sqlite(path).exec('VACUUM').close();
}

export function existingSqlitePath(url: string): string {
  const path = sqlitePath(url);
  if (existsSync(path)) return path;
  throw new DatabaseRefusedError(
    `There is no database at ${path}. Give this command the settings that the service runs with.`,
  );
}
