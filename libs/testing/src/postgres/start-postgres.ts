import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { eventually } from '../eventually';
import { freePort } from '../free-port';
import { findPostgres } from './find-postgres';

export interface PostgresServer {
  url: string;
  /** Stops it as a crash would, and starts it again on the same data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

const NOBODY = 65_534;

/**
 * Starts a private PostgreSQL, or gives undefined if none can be had. Without `durable` it never
 * syncs to disk, which is no good for a benchmark.
 */
export async function startPostgres({ durable = false } = {}): Promise<PostgresServer | undefined> {
  const programs = findPostgres();
  if (!programs) return undefined;

  const data = mkdtempSync(join(tmpdir(), 'hubu-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(data, NOBODY, NOBODY);
  const options = { ...user, cwd: data, stdio: 'ignore' } as const;
  const setUp = ['-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(programs, 'initdb'), ['-D', data, ...setUp], options);

  const port = await freePort();
  const url = `postgresql://postgres@127.0.0.1:${port}/postgres`;
  const flags = ['-D', data, '-p', `${port}`, '-h', '127.0.0.1', '-k', '', '-N', '300'];
  const start = async (): Promise<ChildProcess> => {
    const child = spawn(join(programs, 'postgres'), durable ? flags : [...flags, '-F'], options);
    await eventually(async () => {
      const client = new pg.Client(url);
      await client.connect();
      await client.end();
    });
    return child;
  };
  let server = await start();
  const crash = (): Promise<unknown> => {
    server.kill('SIGQUIT');
    return once(server, 'exit');
  };

  return {
    url,
    async restart() {
      await crash();
      server = await start();
    },
    async stop() {
      await crash();
      rmSync(data, { recursive: true, force: true });
    },
  };
}
