import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ENGINES = ['sqlite', 'postgresql'] as const;
export type Engine = (typeof ENGINES)[number];

/** A generated migration keeps the models that it leads to; a hand-written one has only SQL. */
export const MODELS_FILE = 'models.prisma';

export function readModels(projectRoot: string): string {
  return readFileSync(join(projectRoot, 'prisma', MODELS_FILE), 'utf8');
}

export function migrationFolder(projectRoot: string, name = ''): string {
  return join(projectRoot, 'prisma', 'migrations', name);
}

export function migrationNames(projectRoot: string): string[] {
  const folder = migrationFolder(projectRoot);
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** The models as they stand after the given migrations. */
export function modelsAfter(projectRoot: string, names: readonly string[]): string | undefined {
  const last = names
    .map((name) => join(migrationFolder(projectRoot, name), MODELS_FILE))
    .findLast((file) => existsSync(file));
  return last && readFileSync(last, 'utf8');
}

/** Comments and layout change no table, so they need no migration. */
export function withoutComments(models: string): string {
  const lines = models.split('\n').map((line) => line.replace(/\/\/.*/, '').trim());
  return `${lines.filter(Boolean).join('\n').replace(/ +/g, ' ')}\n`;
}

/** The small query compiler saves some 60 MB a process, and no hot path goes through it. */
export function schemaFor(engine: Engine, models: string, features = ''): string {
  return `datasource db {
  provider = "${engine}"
}
generator client {
  provider = "prisma-client"
  output = "./${engine}"
  moduleFormat = "cjs"
  importFileExtension = ""
  compilerBuild = "small"
  previewFeatures = ["partialIndexes"]
}
${features}
${models}`;
}
