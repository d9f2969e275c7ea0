import { existsSync } from 'node:fs';
import { cp, mkdir, open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scratchFolder } from '@hubu/testing';

/**
 * Filling a large store takes minutes, so it is kept in the temporary folder with the facts that
 * `fill` gives, and each run gets a copy. It serves for a day, so that "this week" holds it, and
 * only for the `version` that made it.
 */
export async function copyKeptStore<Facts>(
  name: string,
  version: string,
  fill: (folder: string) => Promise<Facts>,
): Promise<{ folder: string; facts: Facts }> {
  const kept = join(tmpdir(), `hubu-bench-${name}`);
  const label = join(kept, `${new Date().toISOString().slice(0, 10)}-${version}.json`);
  if (!existsSync(label)) {
    await rm(kept, { recursive: true, force: true });
    await mkdir(kept, { mode: 0o700 });
    await writeFile(label, JSON.stringify(await fill(kept)));
  }
  const folder = scratchFolder();
  await cp(kept, folder, { recursive: true });
  await syncFiles(folder);
  return { folder, facts: JSON.parse(await readFile(label, 'utf8')) };
}

/** Unsynced, a copy would reach the disk during the first commits that are measured. */
async function syncFiles(folder: string): Promise<void> {
  for (const path of await readdir(folder, { recursive: true })) {
    const file = await open(join(folder, path));
    await file.sync().finally(() => file.close());
  }
}
