import { readFileSync, statSync } from 'node:fs';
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

/** With `since`, it leaves out the list of an earlier restore. */
export function readEnterAgain(home: string, since = 0): string | undefined {
  const file = enterAgainFile(home);
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && stats.mtimeMs >= since ? readFileSync(file, 'utf8') : undefined;
}
