import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { secretsFolder } from '@hubu/stack';
import type { Cli } from '../frame/cli';
import {
  givenKey,
  homeKeyFile,
  keyIdOf,
  readKey,
  type BackupKey,
  type KeyOptions,
} from './backup-key';
import { openKeys, parseSealedKeys, readSecrets, type Keys, type SealedKeys } from './keys';
import { KEYS_FILE, type Manifest } from './manifest';

export interface FoundKeys {
  keys?: Keys;
  key?: BackupKey;
  /** Of the key that they are sealed under. */
  keyId?: string;
}

/** Opens a backup's keys if its backup key is at hand. One that was given must be the right one. */
export async function findKeys(
  cli: Cli,
  options: KeyOptions,
  folder: string,
  { format }: Manifest,
): Promise<FoundKeys> {
  if (format === 'hubu-backup-v1') return { keys: { secrets: readSecrets(secretsFolder(folder)) } };
  const sealed = parseSealedKeys(readFileSync(join(folder, KEYS_FILE), 'utf8'));
  const key = (await givenKey(cli, options)) ?? (await keyOnThisMachine(cli.home, sealed));
  return { keys: key && openKeys(sealed, key), key, keyId: sealed.key_id };
}

async function keyOnThisMachine(home: string, sealed: SealedKeys): Promise<BackupKey | undefined> {
  for (const file of [homeKeyFile(home), sealed.key_file]) {
    const key = file && (await readKey(file).catch(() => undefined));
    if (key && keyIdOf(key) === sealed.key_id) return key;
  }
  return undefined;
}
