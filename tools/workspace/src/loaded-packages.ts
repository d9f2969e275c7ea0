import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';

/** The packages that a built app requires, by the record that its build left. */
export function packagesLoadedBy(app: string): string[] {
  const specifiers: string[] = JSON.parse(
    readFileSync(join('dist', 'apps', app, 'imports.json'), 'utf8'),
  );
  return specifiers
    .filter((specifier) => !isBuiltin(specifier))
    .map((specifier) => specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/'));
}
