import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { secretsFolder } from '@hubu/stack';
import { commandFor, type Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { profilePath } from '../services/profile';
import { keepSettings } from '../stack/home-settings';
import { settingsFile } from '../stack/settings-file';
import { copyKeys } from './keys';
import { maintain, plannedServices, whileStopped } from './maintain';
import { checkBackup } from './manifest';
import { databaseFor, rememberDatabase } from './postgres';

interface RestoreOptions {
  postgres?: string;
  prefix: string;
}

export async function restore(cli: Cli, options: RestoreOptions, typed: string): Promise<void> {
  const { home, out } = cli;
  const folder = resolve(typed);
  const { created_at, services } = await checkBackup(folder);
  const parts = [
    profilePath(home),
    secretsFolder(home),
    settingsFile(home),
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

  await whileStopped(home, async () => {
    refuseUsedHome();
    await fillHome(cli, folder, services, options).catch((error: unknown) => {
      for (const part of parts) rmSync(part, { recursive: true, force: true });
      throw error;
    });
  });
  out.result({ home, created_at, services }, () => {
    out.line(`Restored the backup of ${created_at} to ${home}. All spending is frozen.`);
    out.text(
      `Start it with: ${commandFor(cli, 'up')}\nThen follow:   ${commandFor(cli, 'recovery status')}`,
    );
  });
}

async function fillHome(
  cli: Cli,
  folder: string,
  apps: readonly string[],
  { postgres, prefix }: RestoreOptions,
): Promise<void> {
  copyKeys(folder, cli.home);
  keepSettings(cli.home, cli.env);
  const services = plannedServices(cli.home).filter(({ app }) => apps.includes(app));
  for (const service of services) {
    mkdirSync(service.folder);
    const url = postgres && (await databaseFor(service, postgres, prefix));
    if (url) rememberDatabase(cli.home, service, url);
    const settings = url ? { [`${service.prefix}_DATABASE_URL`]: url } : {};
    await maintain(cli, service, ['restore', join(folder, service.app)], settings);
  }
}
