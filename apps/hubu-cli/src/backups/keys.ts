import { cpSync } from 'node:fs';
import { databaseUrlFile, secretsFolder, SERVICES } from '@hubu/stack';

/**
 * Between a home and a backup. Database URLs stay behind, and so does the profile, which the next
 * start writes anew: with either, a restored home would act on the live stack.
 */
export function copyKeys(from: string, to: string): void {
  const urlFiles = SERVICES.map((service) => databaseUrlFile(from, service));
  cpSync(secretsFolder(from), secretsFolder(to), {
    recursive: true,
    dereference: true,
    filter: (path) => !urlFiles.includes(path),
  });
}
