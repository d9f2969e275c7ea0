import { Refusal } from '@hubu/contracts';
import { editRow } from '../edit-row';
import { tables } from '../generated';
import { configure, defaultSettings, type CatalogSources, type Configured } from './catalog';
import { BUILT_IN_PROVIDERS, isBuiltIn, providerNamed } from './known-providers';
import type { Edit } from './rules';

const NOT_FOUND = new Refusal(
  'not_found',
  `name: no such provider; choose one of ${BUILT_IN_PROVIDERS.map(({ name }) => name).join(', ')}, ` +
    'or add an OpenAI-compatible server with a base_url and a name of up to 32 of a-z 0-9 -',
);

export async function editProvider(
  { database, prices }: CatalogSources,
  name: string,
  edit: Edit,
  { mayBeNew = false } = {},
): Promise<Configured | Refusal> {
  const adapter = providerNamed(name);
  if (!adapter) return NOT_FOUND;

  const settings = await editRow(database, tables.provider, defaultSettings(adapter), (stored) => {
    if (!isBuiltIn(name) && !stored.enabled && !mayBeNew) return NOT_FOUND;
    const edited = edit(adapter, stored);
    return edited instanceof Refusal ? edited : { ...edited, updatedAt: new Date() };
  });
  return settings instanceof Refusal ? settings : configure(adapter, settings, prices);
}
