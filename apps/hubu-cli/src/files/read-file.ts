import { readFileSync, statSync } from 'node:fs';
import { decodeText } from '@hubu/json';
import type { RawBodyError } from 'raw-body';
import { CliError, usageError } from '../frame/cli-error';

/** The most that a service takes in one request. */
const MAX_TEXT_BYTES = 1024 * 1024;

export function readBytes(path: string, maxBytes: number): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    throw usageError(`${path} ${stats ? 'is not a file' : 'does not exist'}.`, 'Check the path.');
  }
  if (stats.size > maxBytes) throw tooLarge(path, maxBytes);
  return readFileSync(path);
}

/** A file, or standard input if `path` is `-`. */
export async function readInput(path: string, maxBytes: number): Promise<Buffer> {
  return path === '-' ? readStandardInput(maxBytes) : readBytes(path, maxBytes);
}

export async function readText(path: string): Promise<string> {
  const name = path === '-' ? 'Standard input' : path;
  const text = decodeText(await readInput(path, MAX_TEXT_BYTES));
  if (text !== undefined) return text;
  throw new CliError(`${name} is not UTF-8 text.`, 'Save it as UTF-8 and try again.');
}

async function readStandardInput(maxBytes: number): Promise<Buffer> {
  const { default: readAll } = await import('raw-body');
  return readAll(process.stdin, { limit: maxBytes }).catch((error: RawBodyError) => {
    throw error.type === 'entity.too.large' ? tooLarge('Standard input', maxBytes) : error;
  });
}

function tooLarge(name: string, maxBytes: number): CliError {
  return new CliError(
    `${name} is over ${maxBytes / 2 ** 20} MiB.`,
    'Check that it is the right input.',
  );
}
