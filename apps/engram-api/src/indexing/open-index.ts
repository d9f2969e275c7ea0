import type { Driver, OpenOptions } from '@hubu/database';
import type { Logger } from '@hubu/service';
import { getLoadablePath } from 'sqlite-vec';
import { openPostgresIndex } from './postgres-index';
import type { SearchIndex } from './search-index';
import { openSqliteIndex } from './sqlite-index';

/** What the database must be opened with. */
export const databaseOptions: OpenOptions = { sqliteExtensions: () => [getLoadablePath()] };

export async function openIndex(database: Driver, logger: Logger): Promise<SearchIndex> {
  const open = { sqlite: openSqliteIndex, postgresql: openPostgresIndex }[database.engine];
  return open(database, logger);
}
