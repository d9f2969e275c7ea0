import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile, writePrivateJson } from '../files/private-file';
import type { Footprint } from './config-draft';

/** What `hubu connect` did for one client's config, kept in HUBU_HOME so that it can be undone. */
export interface Connection extends Footprint {
  tokenId: string;
  credentialId: string;
}

export interface ConnectionFiles {
  record: string;
  /** The bridge reads the token from here, so that no client's config holds a secret. */
  token: string;
}

export function connectionFiles(home: string, client: string, configFile: string): ConnectionFiles {
  const digest = createHash('sha256').update(configFile).digest('hex').slice(0, 12);
  const stem = join(home, 'connections', `${client}-${digest}`);
  return { record: `${stem}.json`, token: `${stem}.token` };
}

export function readConnection({ record }: ConnectionFiles): Connection | undefined {
  return existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')) : undefined;
}

export function saveConnection(
  files: ConnectionFiles,
  connection: Connection,
  token: string,
): void {
  writePrivateJson(files.record, connection);
  writePrivateFile(files.token, `${token}\n`);
}

export function forgetConnection({ record, token }: ConnectionFiles): void {
  rmSync(token, { force: true });
  rmSync(record, { force: true });
}
