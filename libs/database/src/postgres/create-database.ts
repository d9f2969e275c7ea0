import pg from 'pg';
import { DatabaseRefusedError } from '../faults';

/** Creates a database on the server of `serverUrl`, unless it is there, and gives its URL. */
export async function ensurePostgresDatabase(serverUrl: string, name: string): Promise<string> {
  const client = new pg.Client({ connectionString: serverUrl, connectionTimeoutMillis: 5000 });
  try {
    await client.connect();
    const found = await client.query('SELECT 1 FROM pg_database WHERE datname = $1', [name]);
    if (found.rowCount === 0) await client.query(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new DatabaseRefusedError(`Cannot create the database ${name} (${message || code}).`);
  } finally {
    await client.end();
  }
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}
