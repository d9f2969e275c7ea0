import { InvalidArgumentError } from 'commander';

/** Reads a harness's seed or size from the command line. */
export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number from 1 to 999999999.');
  }
  return Number(text);
}
