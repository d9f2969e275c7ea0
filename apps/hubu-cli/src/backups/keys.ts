import { cpSync } from 'node:fs';
import { databaseUrlFile, secretsFolder, SERVICES } from '@hubu/stack';
import { readProfile, updateProfile } from '../services/profile';

/**
 * Between a home and a backup. Addresses stay behind, of databases and of services alike, or a
 * restored home would act on the live stack.
 */
export function copyKeys(from: string, to: string): void {
  const urlFiles = SERVICES.map((service) => databaseUrlFile(from, service));
  cpSync(secretsFolder(from), secretsFolder(to), {
    recursive: true,
    dereference: true,
    filter: (path) => !urlFiles.includes(path),
  });
  updateProfile(to, { hub_credential: readProfile(from).hub_credential });
}
