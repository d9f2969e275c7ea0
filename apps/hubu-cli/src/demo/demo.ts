import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Cli } from '../frame/cli';
import { findFreePorts } from '../stack/ports';
import { withStack } from '../stack/run-stack';
import { tellStory } from './story';

export async function demo(cli: Cli): Promise<void> {
  cli.out.note('Starting a throwaway stack. Its sandbox provider charges no real money.');
  const port = await findFreePorts();
  const home = mkdtempSync(join(tmpdir(), 'hubu-demo-'));
  try {
    // With none of the shell's settings, the demo cannot reach a real database.
    const settings = { GONGBU_PRICE_REFRESH: 'off' };
    await withStack(cli, { home, port, without: ['engram'] }, settings, tellStory);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
  cli.out.note('All of that is deleted again. For a stack of your own, run "hubu up".');
}
