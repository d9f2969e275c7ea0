import { chownSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NOBODY = 65_534;

/** Options for `spawn`, since PostgreSQL and PgBouncer refuse to run as root. */
export const serverUser = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

export function serverFolder(prefix: string): string {
  return give(mkdtempSync(join(tmpdir(), prefix)));
}

export function giveFile(folder: string, name: string, content: string | Buffer): string {
  const path = join(folder, name);
  writeFileSync(path, content, { mode: 0o600 });
  return give(path);
}

function give(path: string): string {
  if (serverUser) chownSync(path, NOBODY, NOBODY);
  return path;
}
