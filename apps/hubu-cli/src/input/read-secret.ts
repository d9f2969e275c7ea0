import { readText } from '../files/read-file';
import { usageError } from '../frame/cli-error';
import { askHidden } from './prompt';

/** From a hidden prompt or standard input. Every user of the machine can read an argument. */
export async function readSecret(
  what: string,
  howToGive: string,
  { exact = false } = {},
): Promise<string> {
  const typed = await (process.stdin.isTTY ? askHidden(`The ${what}:`) : readText('-'));
  // A password may begin or end with a space.
  const secret = exact ? typed.replace(/[\r\n]+$/, '') : typed.trim();
  if (secret) return secret;
  throw usageError(`No ${what} was given.`, howToGive);
}

export function readPassword(what = 'password'): Promise<string> {
  return readSecret(what, 'Type it, or send it on standard input.', { exact: true });
}
