import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { absolute, isServiceSetting, isSystemSetting, PORT_SETTING } from './environment';
import { badLine, readSettingLines, settingsFile, writeSettings } from './settings-file';

/*
 * A home keeps its settings. Otherwise, from a shell that lacks them, a backup would copy the
 * wrong data and a start would serve it by other rules, and both would succeed.
 */

/** Where 0.1.0 kept the settings that say where data is. */
const storageFile = (home: string): string => join(home, 'storage.json');

/** `env`, with each kept setting that it gives in neither form. An empty one counts. */
export function withSettings(home: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const stored = existsSync(storageFile(home))
    ? JSON.parse(readFileSync(storageFile(home), 'utf8'))
    : {};
  return laidOver(laidOver(stored, readSettings(home)), env);
}

/** Writes the stack's settings in `env` to the home. */
export function keepSettings(home: string, env: NodeJS.ProcessEnv): void {
  const [before, after] = [readSettings(home), withSettings(home, env)];
  const changes = Object.keys({ ...before, ...after }).flatMap((name) => {
    const value = absolute(name, after[name]?.trim() ?? '');
    return isKept(name) && value !== (before[name] ?? '') ? [[name, value] as const] : [];
  });
  if (changes.length > 0 || !existsSync(settingsFile(home))) {
    writeSettings(home, Object.fromEntries(changes));
  }
  rmSync(storageFile(home), { force: true });
}

function isKept(name: string): boolean {
  return name === PORT_SETTING || isServiceSetting(name);
}

function readSettings(home: string): NodeJS.ProcessEnv {
  const settings = readSettingLines(home).map(({ number, name, value }) => {
    if (isKept(name) || isSystemSetting(name)) return [name, absolute(name, value, home)];
    throw badLine(home, number, `names ${name}, which is no setting that a stack takes from you`);
  });
  return Object.fromEntries(settings);
}

function laidOver(lower: NodeJS.ProcessEnv, upper: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const plainName = (name: string): string => name.replace(/_FILE$/, '');
  const given = new Set(Object.keys(upper).map(plainName));
  const kept = Object.entries(lower).filter(([name]) => !given.has(plainName(name)));
  return { ...Object.fromEntries(kept), ...upper };
}
