import { createWriteStream, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CliError } from '../frame/cli-error';

/** Writes a file that the user named, never over another unless they gave `--force`. */
export function writeNewFile(path: string, content: string | Uint8Array, force = false): void {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, content, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new CliError(
      `${path} exists already.`,
      'Choose another path, or add --force to replace it.',
      {
        code: 'file_exists',
      },
    );
  }
}

/** The same for content that arrives in parts. If they stop short, no part of the file is left. */
export async function streamToNewFile(
  path: string,
  parts: AsyncIterable<string>,
  force = false,
): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  if (!force) writeNewFile(path, '');
  try {
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(parts, createWriteStream(draft));
    renameSync(draft, path);
  } catch (error) {
    for (const file of force ? [draft] : [draft, path]) rmSync(file, { force: true });
    throw error;
  }
}
