import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  ENGINES,
  migrationFolder,
  migrationNames,
  modelsAfter,
  readModels,
  schemaFor,
  withoutComments,
} from './prisma-folder';

const TABLES_GENERATOR = `generator tables {
  provider = "node --import tsx tools/workspace/src/tables-generator.ts"
  output = "./tables.ts"
}`;

/** Turns a project's one models file into a client for each engine, its tables and its schema. */
function generateDatabase(root: string): void {
  const models = readModels(root);
  const names = migrationNames(root);
  if (modelsAfter(root, names) !== withoutComments(models)) {
    throw new Error(`The models changed. Run: npm run migration -- ${basename(root)} NAME`);
  }

  const output = join(root, 'src', 'generated');
  rmSync(output, { recursive: true, force: true });
  mkdirSync(output, { recursive: true });
  for (const engine of ENGINES) {
    const file = join(output, `${engine}.prisma`);
    writeFileSync(file, schemaFor(engine, models, engine === 'sqlite' ? TABLES_GENERATOR : ''));
    execFileSync(
      process.execPath,
      [require.resolve('prisma/build/index.js'), 'generate', '--schema', file],
      {
        stdio: ['ignore', 'ignore', 'inherit'],
        // Generating needs no schema engine; naming any program as one stops its download.
        env: {
          ...process.env,
          PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
          CHECKPOINT_DISABLE: '1',
        },
      },
    );
  }
  writeFileSync(join(output, 'index.ts'), indexSource(root, names));
}

function indexSource(root: string, names: readonly string[]): string {
  const migrations = names.map((name) => ({
    name,
    sql: Object.fromEntries(
      ENGINES.map((engine) => [
        engine,
        readFileSync(join(migrationFolder(root, name), `${engine}.sql`), 'utf8'),
      ]),
    ),
  }));
  // The two clients have the same methods but unrelated types, so SQLite's stands for both.
  return `import type { Schema } from '@hubu/database';
import type { PrismaClient } from './sqlite/client';

export type * from './sqlite/client';
export { tables } from './tables';

export const schema: Schema<PrismaClient> = {
  migrations: ${JSON.stringify(migrations)},
  async createClient(engine, adapter) {
    if (engine === 'sqlite') {
      return new (await import('./sqlite/client')).PrismaClient({ adapter } as never) as never;
    }
    return new (await import('./postgresql/client')).PrismaClient({ adapter } as never) as never;
  },
};
`;
}

generateDatabase(process.argv[2] ?? '');
