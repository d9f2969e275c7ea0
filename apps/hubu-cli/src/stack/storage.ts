import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateJson } from '../files/private-file';
import { absolute } from './environment';

/*
 * A home remembers the settings that say where its data is. Otherwise, from a shell that lacks
 * them, a backup would copy the wrong data and a start would serve it, and both would succeed.
 */

const STORAGE_SETTING =
  /^(HUBU|GONGBU|ENGRAM|UNIFIED_MCP)_(\w*DATABASE_URL|DB_PATH|ARTIFACT_DIR|S3_\w+)(_FILE)?$/;

export function storageFile(home: string): string {
  return join(home, 'storage.json');
}

/** `env`, with each remembered setting that it gives in neither form. An empty one counts. */
export function withStorage(home: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const file = storageFile(home);
  const remembered: NodeJS.ProcessEnv = existsSync(file)
    ? JSON.parse(readFileSync(file, 'utf8'))
    : {};
  const given = new Set(Object.keys(env).map(plainName));
  const kept = Object.entries(remembered).filter(([name]) => !given.has(plainName(name)));
  return { ...Object.fromEntries(kept), ...env };
}

export function rememberStorage(home: string, env: NodeJS.ProcessEnv): void {
  const settings = Object.entries(withStorage(home, env)).flatMap(([name, value]) =>
    STORAGE_SETTING.test(name) && value?.trim() ? [[name, absolute(name, value)]] : [],
  );
  writePrivateJson(storageFile(home), Object.fromEntries(settings));
}

function plainName(name: string): string {
  return name.replace(/_FILE$/, '');
}
