import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { secretsFolder } from '@hubu/stack';
import type { Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { profilePath } from '../services/profile';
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
    ...plannedServices(home).map((s) => s.folder),
  ];
  process.umask(0o077);
  mkdirSync(home, { recursive: true });

  await whileStopped(home, async () => {
    if (parts.some((part) => existsSync(part))) {
      throw new CliError(
        `${home} already holds a stack, and a restore overwrites nothing.`,
        'Move it aside, since it may show what was spent after the backup, or use --home DIR.',
      );
    }
    await fillHome(cli, folder, services, options).catch((error: unknown) => {
      for (const part of parts) rmSync(part, { recursive: true, force: true });
      throw error;
    });
  });
  out.result({ home, created_at, services }, () => {
    out.line(`Restored the backup of ${created_at} to ${home}. All spending is frozen.`);
    out.text('Start it with "hubu up", then follow "hubu recovery status".');
  });
}

async function fillHome(
  cli: Cli,
  folder: string,
  apps: readonly string[],
  { postgres, prefix }: RestoreOptions,
): Promise<void> {
  copyKeys(folder, cli.home);
  const services = plannedServices(cli.home).filter(({ app }) => apps.includes(app));
  for (const service of services) {
    mkdirSync(service.folder);
    const url = postgres && (await databaseFor(service, postgres, prefix));
    if (url) rememberDatabase(cli.home, service, url);
    const settings = url ? { [`${service.prefix}_DATABASE_URL`]: url } : {};
    await maintain(cli, service, ['restore', join(folder, service.app)], settings);
  }
}
