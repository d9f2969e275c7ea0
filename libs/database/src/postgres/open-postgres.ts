import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import type { Database, Schema } from '../database';
import { StorageUnavailableError } from '../faults';
import { prismaWrite } from '../prisma-write';
import { migratePostgres } from './migrate';
import { PostgresStatements } from './statements';

const SESSION = [
  'synchronous_commit=on',
  // A replica that hangs while it holds a lock must not stop the others for long.
  'idle_in_transaction_session_timeout=30s',
];

/**
 * Prepared statements go by an index. A plan made while a table was still small would otherwise
 * scan it for as long as the connection lasts.
 */
const INDEXED_PLANS = [
  'enable_seqscan=off',
  'enable_hashjoin=off',
  'enable_mergejoin=off',
  'enable_material=off',
  'plan_cache_mode=force_generic_plan',
  // A generic plan overrates a range, and would compile, or start workers, to find a few rows.
  'jit=off',
  'max_parallel_workers_per_gather=0',
];

export async function openPostgres<Client>(
  url: string,
  schema: Schema<Client>,
): Promise<Database<Client>> {
  const prismaPool = createPool(url, SESSION, { max: 4 });
  try {
    await inTransaction(prismaPool, 'BEGIN', (connection) =>
      migratePostgres(connection, schema.migrations),
    );
  } catch (error) {
    await prismaPool.end();
    throw error;
  }

  const settings = [...SESSION, ...INDEXED_PLANS];
  const writes = createPool(url, [...settings, 'lock_timeout=10s'], { max: 4, pipeline: true });
  // Reads have a pool of their own, so that slow ones cannot starve the writer.
  const reads = createPool(url, settings, { max: 8, pipeline: true });
  const prisma = await schema.createClient('postgresql', new PrismaPg(prismaPool));

  return {
    engine: 'postgresql',
    reader: new PostgresStatements(reads),
    prisma,
    snapshot: (work) =>
      inTransaction(reads, 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', (connection) =>
        work(new PostgresStatements(connection)),
      ),
    transact: (work) =>
      inTransaction(writes, 'BEGIN ISOLATION LEVEL READ COMMITTED', (connection) =>
        work(new PostgresStatements(connection)),
      ),
    write: (work) => prismaWrite(prisma, work),
    async reclaim() {
      await prismaPool.query('VACUUM (INDEX_CLEANUP ON)');
    },
    async close() {
      await prisma.$disconnect();
      await Promise.all([prismaPool.end(), writes.end(), reads.end()]);
    },
  };
}

function createPool(
  url: string,
  settings: readonly string[],
  config: pg.PoolConfig & { pipeline?: boolean },
): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    options: settings.map((setting) => `-c ${setting}`).join(' '),
    ...config,
  });
  // A lost connection fails its next statement, which reports it. Unheard, it ends the process.
  const ignore = (): void => undefined;
  return pool.on('error', ignore).on('connect', (connection) => connection.on('error', ignore));
}

async function inTransaction<Result>(
  pool: pg.Pool,
  begin: string,
  work: (connection: pg.PoolClient) => Promise<Result>,
): Promise<Result> {
  const connection = await pool.connect().catch(unavailable);
  let broken = false;
  try {
    await connection.query(begin).catch(unavailable);
    const result = await work(connection);
    const { command } = await connection.query('COMMIT').catch(unavailable);
    // PostgreSQL answers the COMMIT of a failed transaction with success, and this tag.
    if (command !== 'COMMIT') throw new Error('a statement failed unnoticed, so nothing was kept');
    return result;
  } catch (error) {
    await connection.query('ROLLBACK').catch(() => (broken = true));
    throw error;
  } finally {
    connection.release(broken);
  }
}

function unavailable(cause: unknown): never {
  throw new StorageUnavailableError(cause);
}
