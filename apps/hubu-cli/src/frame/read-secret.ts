import { askHidden } from '../terminal/prompt';
import { usageError } from './cli-error';
import { readText } from './text-input';

/** From a hidden prompt or standard input. Every user of the machine can read an argument. */
export async function readSecret(
  what: string,
  howToGive: string,
  { exact = false } = {},
): Promise<string> {
  const typed = process.stdin.isTTY ? askHidden(`The ${what}:`) : readText('-');
  // A password may begin or end with a space.
  const secret = exact ? (await typed).replace(/\r?\n$/, '') : (await typed).trim();
  if (secret) return secret;
  throw usageError(`No ${what} was given.`, howToGive);
}
