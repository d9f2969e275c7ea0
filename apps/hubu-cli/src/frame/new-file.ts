import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CliError } from './cli-error';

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
