import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** Outside the home folder, because under root the server runs as another user. */
const CONDA_PREFIX = join(tmpdir(), 'hubu-test-postgresql');

/**
 * The folder with PostgreSQL's programs: the system's, or else conda-forge's build, which is
 * installed here if micromamba is present.
 */
export function findPostgres(): string | undefined {
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  const folders = [configured, ...(process.env['PATH'] ?? '').split(delimiter)];
  const find = (): string | undefined =>
    [...folders, join(CONDA_PREFIX, 'bin')].find(
      (folder) => folder && existsSync(join(folder, 'initdb')),
    );

  if (!find()) {
    const source = ['--override-channels', '--channel', 'conda-forge', 'postgresql'];
    spawnSync('micromamba', ['create', '--yes', '--quiet', '--prefix', CONDA_PREFIX, ...source]);
  }
  return find();
}
