import type Sqlite from 'better-sqlite3';
import type { Migration } from '../database';
import { CREATE_MIGRATIONS_TABLE, pendingMigrations, SELECT_APPLIED } from '../migrations';

export function migrateSqlite(connection: Sqlite.Database, migrations: readonly Migration[]): void {
  // Rebuilding a table would cascade to its children, and this cannot be set in a transaction.
  connection.pragma('foreign_keys = OFF');
  connection
    .transaction(() => {
      connection.exec(CREATE_MIGRATIONS_TABLE);
      const applied = connection.prepare<[], { name: string }>(SELECT_APPLIED).all();
      for (const { name, sql } of pendingMigrations(migrations, applied)) {
        connection.exec(sql.sqlite);
        connection.prepare('INSERT INTO "_migrations" VALUES (?)').run(name);
        if (connection.prepare('PRAGMA foreign_key_check').get()) {
          throw new Error(`migration ${name} would break a foreign key`);
        }
      }
    })
    .immediate();
  connection.pragma('foreign_keys = ON');
}
