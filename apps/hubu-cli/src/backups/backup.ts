import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Cli } from '../frame/cli';
import { usageError } from '../frame/cli-error';
import { copyKeys } from './keys';
import { maintain, servicesWithData } from './maintain';
import { writeManifest } from './manifest';

export async function backup(cli: Cli, _: object, typed: string): Promise<void> {
  const folder = resolve(typed);
  const services = servicesWithData(cli.home);
  if (existsSync(folder)) throw usageError(`${folder} exists already.`, 'Name a new folder.');
  process.umask(0o077);
  mkdirSync(folder, { recursive: true });

  const facts = { created_at: new Date().toISOString(), services: services.map(({ app }) => app) };
  try {
    copyKeys(cli.home, folder);
    // Callers first and Hubu last, so that whatever one copy refers to is in the later ones.
    for (const service of services.toReversed()) {
      await maintain(cli, service, ['backup', join(folder, service.app)]);
    }
    await writeManifest(folder, facts);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  cli.out.result({ folder, ...facts }, () => {
    cli.out.line(`Backed up ${facts.services.join(', ')} to ${folder}.`);
    cli.out.note('It holds every key of this stack, unencrypted. Guard it as you do the home.');
  });
}
