import { rmSync } from 'node:fs';
import { findChromium } from '../browser/find-chromium';
import { POSTGRES_URL_VARIABLE } from '../databases';
import { findFaketime } from '../fake-clock';
import { findWeed } from '../s3/start-s3';
import { SCRATCH_VARIABLE, scratchFolder } from '../scratch';
import { findPgBouncer } from './start-pgbouncer';
import { startPostgres } from './start-postgres';

const NO_POSTGRES =
  'PostgreSQL was not found, so its tests cannot run. ' +
  `Install PostgreSQL or micromamba, or set ${POSTGRES_URL_VARIABLE}.`;

const NO_CHROMIUM = 'Chromium is not on the PATH, so the browser tests cannot run. Install it.';

const NO_S3 = "SeaweedFS's weed is not on the PATH. Install seaweedfs from conda-forge.";

const NO_PGBOUNCER = 'PgBouncer was not found. Install pgbouncer.';

const NO_FAKETIME = 'libfaketime is not installed. Debian has it under that name.';

export interface TestRun {
  endTestRun?(): Promise<void>;
}

export default async function globalSetup(): Promise<void> {
  // Code that runs inside a test would otherwise go through this machine's proxy.
  for (const name of Object.keys(process.env)) {
    if (/^(https?|no)_proxy$/i.test(name)) Reflect.deleteProperty(process.env, name);
  }

  const hasBrowser = findChromium() !== undefined;
  if (!hasBrowser && process.env['CI']) throw new Error(NO_CHROMIUM);

  const hasS3 = findWeed() !== undefined;
  if (!hasS3 && process.env['CI']) throw new Error(NO_S3);

  const hasPgBouncer = findPgBouncer() !== undefined;
  if (!hasPgBouncer && process.env['CI']) throw new Error(NO_PGBOUNCER);

  const hasFaketime = findFaketime() !== undefined;
  if (!hasFaketime && process.env['CI']) throw new Error(NO_FAKETIME);

  const server = process.env[POSTGRES_URL_VARIABLE] ? undefined : await startPostgres();
  if (server) process.env[POSTGRES_URL_VARIABLE] = server.url;
  const missing = !process.env[POSTGRES_URL_VARIABLE];
  if (missing && process.env['CI']) throw new Error(NO_POSTGRES);

  const scratch = scratchFolder();
  process.env[SCRATCH_VARIABLE] = scratch;
  (globalThis as TestRun).endTestRun = async () => {
    await server?.stop();
    rmSync(scratch, { recursive: true, force: true });
    if (missing) console.warn(`\nOnly SQLite was tested. ${NO_POSTGRES}`);
    if (!hasPgBouncer) console.warn(`\nA CONNECTION POOLER WAS NOT TESTED. ${NO_PGBOUNCER}`);
    if (!hasS3) console.warn(`\nARTIFACTS IN S3 WERE NOT TESTED. ${NO_S3}`);
    if (!hasFaketime) console.warn(`\nNO PROCESS WAS TESTED UNDER A WRONG CLOCK. ${NO_FAKETIME}`);
    if (!hasBrowser) console.warn(`\nTHE CONSOLE WAS NOT TESTED IN A BROWSER. ${NO_CHROMIUM}`);
  };
}
