import { closeSync, fsyncSync, openSync } from 'node:fs';

/**
 * Makes a file's bytes, or a folder's names, survive a power cut. On macOS, Node asks the drive to
 * empty its cache too, which SQLite does only under `fullfsync`.
 */
export function syncToDisk(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
