import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { syncToDisk } from '@hubu/database';
import writeFileAtomic from 'write-file-atomic';

/** Replaces a file whole, for this account's eyes only. */
export function writePrivateFile(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, content, { mode: 0o600 });
  syncToDisk(dirname(path));
}

export function writePrivateJson(path: string, value: unknown): void {
  writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
}
