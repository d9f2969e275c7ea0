import { cpSync } from 'node:fs';
import { databaseUrlFile, secretsFolder, SERVICES } from '@hubu/stack';
import { readProfile, updateProfile } from '../services/profile';

/** Between a home and a backup. Database URLs stay behind, or a restore would meet the live data. */
export function copyKeys(from: string, to: string): void {
  const urlFiles = SERVICES.map((service) => databaseUrlFile(from, service));
  cpSync(secretsFolder(from), secretsFolder(to), {
    recursive: true,
    dereference: true,
    filter: (path) => !urlFiles.includes(path),
  });
  updateProfile(to, readProfile(from));
}
