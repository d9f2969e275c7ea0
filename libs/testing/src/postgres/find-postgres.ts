import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** Outside the home folder, because under root the server runs as another user. */
const CONDA_PREFIX = join(tmpdir(), 'hubu-test-pgvector');
const CONDA_PACKAGES = [
  '--override-channels',
  '--channel',
  'conda-forge',
  'postgresql',
  'pgvector',
];

/**
 * The folder with PostgreSQL's programs: the system's if it has pgvector, or else conda-forge's
 * build, which is installed here if micromamba is present. Failing that, one without pgvector.
 */
export function findPostgres(): string | undefined {
  const folders = [
    askConfig('pg_config', '--bindir'),
    ...(process.env['PATH'] ?? '').split(delimiter),
  ];
  const installed = (): string[] =>
    [...folders, join(CONDA_PREFIX, 'bin')].filter(
      (folder) => folder && existsSync(join(folder, 'initdb')),
    );

  const ready = installed().find(hasPgvector);
  if (ready) return ready;
  spawnSync('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    CONDA_PREFIX,
    ...CONDA_PACKAGES,
  ]);
  return installed().find(hasPgvector) ?? installed()[0];
}

function hasPgvector(folder: string): boolean {
  const shared = askConfig(join(folder, 'pg_config'), '--sharedir');
  return shared !== '' && existsSync(join(shared, 'extension', 'vector.control'));
}

function askConfig(program: string, flag: string): string {
  return spawnSync(program, [flag], { encoding: 'utf8' }).stdout?.trim() ?? '';
}
