import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../files/private-file';

/** What a restore without the backup key could not bring back, kept for "hubu recovery status". */
export function enterAgainFile(home: string): string {
  return join(home, 'enter-again.txt');
}

export function writeEnterAgain(home: string, lost: readonly string[]): void {
  const lines = [
    "It was restored without its backup key, so the operator's tokens are new, and so is the backup key of the next backup.",
    lost.length > 0 ? 'Enter these again once it runs:' : 'Nothing has to be entered again.',
    ...lost.map((line) => `- ${line}`),
  ];
  writePrivateFile(enterAgainFile(home), `${lines.join('\n')}\n`);
}

export function readEnterAgain(home: string): string | undefined {
  const file = enterAgainFile(home);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
