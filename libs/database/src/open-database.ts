import type { Database, OpenOptions, Schema } from './database';

export function isPostgresUrl(url: string): boolean {
  return /^postgres(ql)?:\/\//i.test(url);
}

/**
 * Opens PostgreSQL for a `postgres://` URL and otherwise the SQLite file of that name, and brings
 * it up to date. Only the engine in use is loaded.
 */
export async function openDatabase<Client>(
  url: string,
  schema: Schema<Client>,
  options: OpenOptions = {},
): Promise<Database<Client>> {
  if (isPostgresUrl(url)) {
    const { openPostgres } = await import('./postgres/open-postgres');
    return openPostgres(url, schema);
  }
  const { openSqlite } = await import('./sqlite/open-sqlite');
  return openSqlite(url, schema, options.sqliteExtensions?.() ?? []);
}
