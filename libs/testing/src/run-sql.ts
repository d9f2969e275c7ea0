import Sqlite from 'better-sqlite3';
import pg from 'pg';

export type Row = Record<string, unknown>;

/** One statement, on a connection of the test's own. */
export async function runSql(url: string, sql: string): Promise<Row[]> {
  if (url.startsWith('postgres')) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }
  const file = new Sqlite(url);
  try {
    const statement = file.prepare<[], Row>(sql);
    if (statement.reader) return statement.all();
    statement.run();
    return [];
  } finally {
    file.close();
  }
}
