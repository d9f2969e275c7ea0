import { Refusal } from '@hubu/contracts';
import { tables } from '../generated';
import { configure, defaultSettings, type CatalogSources, type Configured } from './catalog';
import { BUILT_IN_PROVIDERS, isBuiltIn, providerNamed } from './model-providers';
import type { Edit } from './rules';

const EDITABLE = ['enabled', 'sealedKey', 'baseUrl', 'maxUnits', 'models', 'updatedAt'] as const;

const NOT_FOUND = new Refusal(
  'not_found',
  `name: no such provider; choose one of ${BUILT_IN_PROVIDERS.map(({ name }) => name).join(', ')}, ` +
    'or add an OpenAI-compatible server with a base_url and a name of up to 32 of a-z 0-9 -',
);

/** Applies an edit under the provider's lock, so that two at once lose nothing. */
export async function editProvider(
  { database, prices }: CatalogSources,
  name: string,
  edit: Edit,
  { mayBeNew = false } = {},
): Promise<Configured | Refusal> {
  const adapter = providerNamed(name);
  if (!adapter) return NOT_FOUND;
  if (!isBuiltIn(name) && !mayBeNew) {
    const [row] = await database.reader.find(tables.provider, ['name'], [[name]]);
    if (!row?.enabled) return NOT_FOUND;
  }

  return database.transact(async (transaction) => {
    const defaults = defaultSettings(adapter);
    await transaction.insert(tables.provider, [defaults], { skipExisting: true });
    const [stored = defaults] = await transaction.lock(tables.provider, [name]);
    const edited = edit(adapter, stored);
    if (edited instanceof Refusal) return edited;

    const settings = { ...edited, updatedAt: new Date() };
    await transaction.update(tables.provider, [settings], EDITABLE);
    return configure(adapter, settings, prices);
  });
}
