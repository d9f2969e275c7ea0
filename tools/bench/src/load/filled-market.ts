import { fork } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, open, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Engine } from '@hubu/database';
import { createTestDatabase } from '@hubu/testing';
import type { Run } from '../figure';
import { openMarket, serveMarket, type Market } from './purchases';

const APP = resolve(__dirname, '../../../../apps/hubu-api');
const AGENTS = 500;

/**
 * A market whose 500 agents have made this many purchases. Making a million takes minutes, so the
 * last SQLite store of each size is kept in the temporary folder, and each run gets a copy.
 */
export async function openFilledMarket(
  run: Run,
  engine: Engine,
  operations: number,
): Promise<Market> {
  if (engine === 'postgresql') {
    const { databaseUrl, buyers } = await fill(run, engine, operations);
    return serveMarket(run, databaseUrl, buyers);
  }

  const folder = join(tmpdir(), `hubu-bench-store-${operations}`);
  const store = join(folder, 'store.sqlite3');
  // A store serves for a day, so that "this week" holds it, and only for the models it was made by.
  const models = hash('sha256', await readFile(join(APP, 'src/generated/index.ts')));
  const label = join(folder, `${new Date().toISOString().slice(0, 10)}-${models}.json`);
  if (!existsSync(label)) {
    await rm(folder, { recursive: true, force: true });
    const { databaseUrl, buyers } = await fill(run, engine, operations);
    await mkdir(folder, { mode: 0o700 });
    await copyToDisk(databaseUrl, store);
    await rm(databaseUrl);
    await writeFile(label, JSON.stringify(buyers));
  }
  const copy = await createTestDatabase(engine);
  await copyToDisk(store, copy);
  return serveMarket(run, copy, JSON.parse(await readFile(label, 'utf8')));
}

async function fill(run: Run, engine: Engine, operations: number): Promise<Market> {
  const market = await openMarket(run, engine, AGENTS);
  await market.service.stop();
  const each = Math.ceil(operations / AGENTS);
  console.log(`  storing ${each * AGENTS} operations…`);
  const filler = fork(join(APP, 'src/simulation/fill-store.ts'), [
    market.databaseUrl,
    `${each * AGENTS}`,
  ]);
  const [code] = await once(filler, 'exit');
  if (code !== 0) throw new Error('the store could not be filled');
  for (const buyer of market.buyers) buyer.settled = each;
  return market;
}

/** Unsynced, the copy would reach the disk during the first commits that are measured. */
async function copyToDisk(from: string, to: string): Promise<void> {
  await copyFile(from, to);
  const file = await open(to, 'r+');
  await file.sync().finally(() => file.close());
}
