import type pg from 'pg';
import type { Migration } from '../database';
import { CREATE_MIGRATIONS_TABLE, pendingMigrations, SELECT_APPLIED } from '../migrations';

/** Runs inside a transaction. Replicas that start together take turns at the lock. */
export async function migratePostgres(
  connection: pg.PoolClient,
  migrations: readonly Migration[],
): Promise<void> {
  await connection.query("SELECT pg_advisory_xact_lock(hashtext('_migrations'))");
  await connection.query(CREATE_MIGRATIONS_TABLE);
  const applied = await connection.query<{ name: string }>(SELECT_APPLIED);
  for (const { name, sql } of pendingMigrations(migrations, applied.rows)) {
    await connection.query(sql.postgresql);
    await connection.query('INSERT INTO "_migrations" VALUES ($1)', [name]);
  }
}
