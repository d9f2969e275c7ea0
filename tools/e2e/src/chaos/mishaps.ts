import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, stallUpload } from '@hubu/testing';
import type { Arena } from './arena';
import type { Round } from './plan';

const LASTS_MS = 300;
const RECOVERY_MS = 90_000;

/** Each strikes while work is in flight, and resolves once it is over. */
export const MISHAPS: Record<Exclude<Round['mishap'], 'none'>, (arena: Arena) => Promise<void>> = {
  async credentials({ hubu, stack }) {
    const { credentials } = await eventually(() => hubu.call('listCredentials', {}), RECOVERY_MS);
    for (const { kind, credential_id } of credentials) {
      if (kind !== 'executor') continue;
      await eventually(() => hubu.call('revokeCredential', { credential_id }), RECOVERY_MS);
    }
    // A dropped message may cut it short, and the next run finishes it.
    await eventually(() => stack.cliJson(['init']), RECOVERY_MS);
  },

  async 'image store'({ stack }) {
    const folder = join(stack.home, 'gongbu-api', 'gongbu-artifacts');
    renameSync(folder, `${folder}.away`);
    writeFileSync(folder, '');
    await sleep(LASTS_MS);
    rmSync(folder);
    renameSync(`${folder}.away`, folder);
  },

  /** They last until the next kill of Gongbu, or until it gives them up. */
  async 'stalled uploads'({ stack, agents }) {
    const url = `${stack.gongbu.url}/openai/v1/chat/completions`;
    const keys = ['made-up', 'made-up', 'made-up', 'made-up', String(agents[0]?.key)];
    const size = { statedBytes: 64 * 2 ** 20, sentBytes: 2 ** 17 };
    await Promise.all(keys.map((key) => stallUpload(url, key, size).sent));
  },

  async 'silent database'({ toPostgres, hubu }) {
    toPostgres?.silence();
    await eventually(() => hubu.call('listPools', {}), RECOVERY_MS);
  },
};
