import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { packagesLoadedBy } from './loaded-packages';

interface LockedPackage {
  version: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** By folder, such as `node_modules/a/node_modules/b`. */
type Lock = Record<string, LockedPackage>;

function readJson<Value>(file: string): Value {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** Finds a package as Node would from the folder `from`: the nearest copy wins. */
function locate(lock: Lock, name: string, from: string): string {
  const folder = `${from && `${from}/`}node_modules/${name}`;
  if (folder in lock) return folder;
  if (!from) throw new Error(`${name} is not in package-lock.json. Add it as a dependency.`);
  return locate(lock, name, from.slice(0, Math.max(from.lastIndexOf('/node_modules/'), 0)));
}

/** Optional peers stay behind: they would bring in Prisma's command line and TypeScript. */
function packagesNeeded(lock: Lock, names: readonly string[]): Set<string> {
  const needed = new Set(names.map((name) => locate(lock, name, '')));
  for (const folder of needed) {
    const { dependencies, optionalDependencies, peerDependencies, peerDependenciesMeta } =
      lock[folder] ?? {};
    const peers = Object.keys(peerDependencies ?? {}).filter(
      (name) => !peerDependenciesMeta?.[name]?.optional,
    );
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const found = locate(lock, name, folder);
      // The lock file also lists the optional packages of other platforms.
      if (!optionalDependencies?.[name] || existsSync(found)) needed.add(found);
    }
  }
  return needed;
}

/** Copies a built app, and only the packages that it loads, into the folder that its image holds. */
function pruneApp(app: string, target: string): void {
  const built = join('dist', 'apps', app);
  const lock = readJson<{ packages: Lock }>('package-lock.json').packages;

  rmSync(target, { recursive: true, force: true });
  cpSync(built, target, { recursive: true });
  const folders = packagesNeeded(lock, packagesLoadedBy(app));
  for (const folder of folders) {
    if (readJson<LockedPackage>(join(folder, 'package.json')).version !== lock[folder]?.version) {
      throw new Error(`${folder} is not the version in package-lock.json. Run: npm ci`);
    }
    cpSync(folder, join(target, folder), {
      recursive: true,
      filter: (path) => basename(path) !== 'node_modules',
    });
  }
  console.log(`${target}: ${app} and ${folders.size} packages`);
}

const apps = process.argv.slice(2);
if (apps.length === 0) throw new Error('Usage: npm run prune -- APP...');
for (const app of apps) pruneApp(app, join('dist', 'deploy', app));
