import { readText } from '../files/read-file';
import type { Cli } from '../frame/cli';
import { CliError, usageError } from '../frame/cli-error';
import { givenKey, keepKey, sealingKey, tellOfKey } from './backup-key';
import { openKeys, parseSealedKeys, readSecrets, sealKeys, writeSecrets } from './keys';

/** Prints the keys in Compose's volumes, sealed. */
export async function sealComposeKeys(cli: Cli, _: object, folder: string): Promise<void> {
  const secrets = readSecrets(folder);
  if (Object.keys(secrets).length === 0) {
    throw new CliError(`${folder} holds no keys.`, 'Run this in the project of the stack.');
  }
  const key = await sealingKey(cli, {});
  cli.out.json(sealKeys({ secrets }, key));
  tellOfKey(cli, key);
}

/** Reads them from standard input into new volumes. */
export async function openComposeKeys(cli: Cli, _: object, folder: string): Promise<void> {
  const key = await givenKey(cli, {});
  if (!key) throw usageError('No backup key was given.', 'Set HUBU_BACKUP_KEY.');
  const { secrets } = openKeys(parseSealedKeys(await readText('-')), key);
  if (Object.entries(readSecrets(folder)).some(([path, text]) => text !== secrets[path])) {
    throw new CliError(
      `${folder} holds the keys of another stack, and a restore overwrites nothing.`,
      'Restore into new volumes.',
    );
  }
  writeSecrets(folder, secrets);
  keepKey(cli.home, key);
  cli.out.line('The keys are in place.');
}
