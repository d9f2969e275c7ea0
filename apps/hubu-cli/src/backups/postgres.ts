import { DatabaseRefusedError, ensurePostgresDatabase, isPostgresUrl } from '@hubu/database';
import { databaseUrlFile, type Service } from '@hubu/stack';
import { writePrivateFile } from '../files/private-file';
import { CliError, usageError } from '../frame/cli-error';

/** The URL of the service's own database on the server, which is created if it is missing. */
export async function databaseFor(
  service: Service,
  serverUrl: string,
  prefix: string,
): Promise<string> {
  if (!isPostgresUrl(serverUrl)) {
    throw usageError(
      'That is not a PostgreSQL URL.',
      'Write it as postgresql://USER:PASSWORD@HOST:5432/postgres.',
    );
  }
  if (!/^[a-z][a-z0-9_]{0,39}$/.test(prefix)) {
    throw usageError('--prefix takes up to 40 lower-case letters, digits and underscores.');
  }
  const name = `${prefix}_${service.app.replace('-', '_')}`;
  return ensurePostgresDatabase(serverUrl, name).catch((error: unknown) => {
    if (!(error instanceof DatabaseRefusedError)) throw error;
    throw new CliError(error.message);
  });
}

/** From now on, `hubu up` runs the service on this database. */
export function rememberDatabase(home: string, service: Service, url: string): void {
  writePrivateFile(databaseUrlFile(home, service), url);
}
