import type { Reader } from '@hubu/database';
import { tables, type PriceSetting } from '../generated';

/** The rows whose revision is not the known one. The others, which may be large, are not read. */
export async function readChangedSettings(
  reader: Reader,
  known: ReadonlyMap<string, number>,
): Promise<PriceSetting[]> {
  const stored = await reader.query<{ key: string; revision: bigint }>(
    'SELECT "key", "revision" FROM "PriceSetting"',
  );
  const changed = stored.filter(({ key, revision }) => Number(revision) !== (known.get(key) ?? 0));
  const keys = changed.map(({ key }) => [key]);
  return reader.find(tables.priceSetting, ['key'], keys);
}

export async function readAddedProviderNames(reader: Reader): Promise<string[]> {
  return (await reader.select(tables.provider, 'WHERE "enabled"')).map(({ name }) => name);
}
