import type { Database, OpenOptions, Schema } from './database';

/**
 * Opens PostgreSQL for a `postgres://` URL and otherwise the SQLite file of that name, and brings
 * it up to date. Only the engine in use is loaded.
 */
export async function openDatabase<Client>(
  url: string,
  schema: Schema<Client>,
  options: OpenOptions = {},
): Promise<Database<Client>> {
  if (/^postgres(ql)?:\/\//i.test(url)) {
    const { openPostgres } = await import('./postgres/open-postgres');
    return openPostgres(url, schema);
  }
  const { openSqlite } = await import('./sqlite/open-sqlite');
  return openSqlite(url, schema, options.sqliteExtensions?.() ?? []);
}
