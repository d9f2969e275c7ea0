import { randomUUID } from 'node:crypto';
import { linkSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { syncToDisk } from '@hubu/database';
import { StartError } from './config';
import { newToken } from './tokens';

/** Reads a secret that only this user can, generating the file first if there is none. */
export function ensureSecretFile(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })) generate(path);

  const stats = lstatSync(path);
  if (!stats.isFile()) {
    throw new StartError(`${path} must be a regular file, not a link. Name the file itself.`);
  }
  if (process.platform !== 'win32' && (stats.mode & 0o077) !== 0) {
    throw new StartError(`${path} is open to other users. Run: chmod 600 ${path}`);
  }
  const secret = readFileSync(path, 'utf8').trim();
  if (!secret) throw new StartError(`${path} is empty. Delete it to have a new secret generated.`);
  return secret;
}

/** A link is atomic and never overwrites, so racing or dying starters leave one whole secret. */
function generate(path: string): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${newToken('hubu')}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
  syncToDisk(dirname(path));
}
