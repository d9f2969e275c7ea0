import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Names the folder that a test run removes when it ends. */
export const SCRATCH_VARIABLE = 'HUBU_TEST_SCRATCH';

export function scratchFolder(): string {
  return mkdtempSync(join(process.env[SCRATCH_VARIABLE] ?? tmpdir(), 'hubu-'));
}
