import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isPostgresUrl } from '@hubu/database';
import Sqlite from 'better-sqlite3';
import { findPostgres } from './postgres/find-postgres';
import { scratchFolder } from './scratch';

const END_CONNECTIONS = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND pid <> pg_backend_pid()`;

/**
 * Copies a database with its engine's own tools, and gives the function that puts that copy back
 * behind its service's back. The service may be running at either time.
 */
export async function dumpDatabase(url: string): Promise<() => Promise<void>> {
  const dump = join(scratchFolder(), 'dump');
  if (!isPostgresUrl(url)) {
    await copySqlite(url, dump);
    return () => copySqlite(dump, url);
  }
  const programs = findPostgres() ?? '';
  const run = async (program: string, ...args: string[]): Promise<void> => {
    await promisify(execFile)(join(programs, program), ['--dbname', url, ...args]);
  };
  await run('pg_dump', '--format', 'custom', '--no-sync', '--file', dump);
  return async () => {
    await run('pg_restore', '--clean', '--if-exists', dump);
    // As a failover does.
    await run('psql', '--command', END_CONNECTIONS);
  };
}

async function copySqlite(from: string, to: string): Promise<void> {
  const source = new Sqlite(from, { readonly: true });
  await source.backup(to, { progress: () => 2 ** 31 - 1 }).finally(() => source.close());
}
