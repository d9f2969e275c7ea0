import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { secretsFolder } from '@hubu/stack';
import { commandFor, type Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { profilePath } from '../services/profile';
import { keepSettings } from '../stack/home-settings';
import { settingsFile } from '../stack/settings-file';
import { keepKey, type KeyOptions } from './backup-key';
import { enterAgainFile, readEnterAgain, writeEnterAgain } from './enter-again';
import { findKeys } from './find-keys';
import { writeSecrets, type Keys } from './keys';
import { maintain, plannedServices, whileStopped } from './maintain';
import { checkBackup, type Manifest } from './manifest';
import { databaseFor, rememberDatabase } from './postgres';
import { restoreSettings, settingFilesFolder, withoutSecrets } from './saved-settings';

interface RestoreOptions extends KeyOptions {
  postgres?: string;
  prefix: string;
}

export async function restore(cli: Cli, options: RestoreOptions, typed: string): Promise<void> {
  const { home, out } = cli;
  const folder = resolve(typed);
  const manifest = await checkBackup(folder);
  const { created_at, services } = manifest;
  const { keys, key, keyId } = await findKeys(cli, options, folder, manifest);
  const parts = [
    profilePath(home),
    secretsFolder(home),
    settingsFile(home),
    settingFilesFolder(home),
    enterAgainFile(home),
    ...plannedServices(home).map((service) => service.folder),
  ];
  const refuseUsedHome = (): void => {
    if (!parts.some((part) => existsSync(part))) return;
    throw new CliError(
      `${home} already holds a stack, and a restore overwrites nothing.`,
      'Use --home DIR, or move it aside: it may show what was spent after the backup.',
    );
  };
  // Before the lock too, whose refusal would have a person stop a live stack for nothing.
  refuseUsedHome();
  process.umask(0o077);
  mkdirSync(home, { recursive: true });

  let lost: string[] = [];
  await whileStopped(home, async () => {
    refuseUsedHome();
    lost = await fillHome(cli, { folder, manifest, keys }, options).catch((error: unknown) => {
      for (const part of parts) rmSync(part, { recursive: true, force: true });
      throw error;
    });
    if (key) keepKey(home, key);
  });
  if (!keys) {
    out.warn(
      `The backup key ${keyId} was not found. If you have it, restore into another home with --key-file FILE.`,
    );
  }
  out.result({ home, created_at, services, with_keys: Boolean(keys), enter_again: lost }, () => {
    out.line(`Restored the backup of ${created_at} to ${home}. All spending is frozen.`);
    if (!keys) out.text(readEnterAgain(home) ?? '');
    out.text(
      `Start it with: ${commandFor(cli, 'up')}\nThen follow:   ${commandFor(cli, 'recovery status')}`,
    );
  });
}

/** Gives what has to be entered again. */
async function fillHome(
  cli: Cli,
  { folder, manifest, keys }: { folder: string; manifest: Manifest; keys?: Keys },
  { postgres, prefix }: RestoreOptions,
): Promise<string[]> {
  if (keys) writeSecrets(secretsFolder(cli.home), keys.secrets);
  const task = keys ? 'restore' : 'restore-without-keys';
  const lost = (keys ? [] : (manifest.sealed_settings ?? [])).map(
    (name) => `The setting ${name}: add it to ${settingsFile(cli.home)}, and restart`,
  );
  restoreSettings(cli.home, keys?.settings ?? withoutSecrets(manifest.settings ?? []).settings);
  keepSettings(cli.home, cli.env);
  const services = plannedServices(cli.home).filter(({ app }) => manifest.services.includes(app));
  for (const service of services) {
    mkdirSync(service.folder);
    const url = postgres && (await databaseFor(service, postgres, prefix));
    if (url) rememberDatabase(cli.home, service, url);
    const settings = url ? { [`${service.prefix}_DATABASE_URL`]: url } : {};
    lost.push(...(await maintain(cli, service, [task, join(folder, service.app)], settings)));
  }
  if (!keys) writeEnterAgain(cli.home, lost);
  return lost;
}
