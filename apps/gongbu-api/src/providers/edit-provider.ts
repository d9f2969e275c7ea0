import { Refusal } from '@hubu/contracts';
import type { Driver } from '@hubu/database';
import { ADAPTERS } from '../adapters';
import { tables } from '../generated';
import { configure, defaultSettings, type Configured } from './catalog';
import type { Edit } from './rules';

const EDITABLE = ['enabled', 'sealedKey', 'baseUrl', 'maxUnits', 'models', 'updatedAt'] as const;

/** Applies an edit under the provider's lock, so that two at once lose nothing. */
export async function editProvider(
  database: Driver,
  name: string,
  edit: Edit,
): Promise<Configured | Refusal> {
  const adapter = ADAPTERS.find((known) => known.name === name);
  if (!adapter) {
    const names = ADAPTERS.map((known) => known.name).join(', ');
    return new Refusal('not_found', `name: no such provider; choose one of ${names}`);
  }

  return database.transact(async (transaction) => {
    const defaults = defaultSettings(adapter);
    await transaction.insert(tables.provider, [defaults], { skipExisting: true });
    const [stored = defaults] = await transaction.lock(tables.provider, [name]);
    const edited = edit(adapter, stored);
    if (edited instanceof Refusal) return edited;

    const settings = { ...edited, updatedAt: new Date() };
    await transaction.update(tables.provider, [settings], EDITABLE);
    return configure(adapter, settings);
  });
}
