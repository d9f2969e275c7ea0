import { Refusal, type OutputOf } from '@hubu/contracts';
import type { providerRoutes, targetRoutes } from '@hubu/contracts/gongbu';
import type { Handlers } from '@hubu/service';
import type { Caller } from '../access/authenticate';
import type { Gongbu } from '../gongbu';
import { readCatalog } from './catalog';
import { editProvider } from './edit-provider';
import { makesImages } from './known-providers';
import { addProvider, removeProvider, removeTarget, setTarget, type Edit } from './rules';
import { contractView, providerView } from './views';

type Routes = typeof providerRoutes & typeof targetRoutes;

export function providerHandlers(gongbu: Gongbu): Handlers<Routes, Caller> {
  const { logger, prices, vault } = gongbu;

  async function apply(
    name: string,
    edit: Edit,
    mayBeNew = false,
  ): Promise<OutputOf<Routes['setTarget']> | Refusal> {
    const edited = await editProvider(gongbu, name, edit, { mayBeNew });
    if (edited instanceof Refusal) return edited;
    logger.info({ provider: name, enabled: edited.settings.enabled }, 'provider changed');
    return { schema_version: 1, provider: providerView(gongbu, edited) };
  }

  return {
    listTargets: async () => ({
      schema_version: 2,
      targets: (await readCatalog(gongbu)).targets,
    }),
    listProviders: async () => ({
      schema_version: 1,
      providers: (await readCatalog(gongbu)).providers.map((each) => providerView(gongbu, each)),
    }),
    addProvider: (input) =>
      apply(input.name, addProvider(vault, input), input.base_url !== undefined),
    removeProvider: ({ name }) => apply(name, removeProvider),
    setTarget: (input) => apply(input.name, setTarget(prices, input)),
    removeTarget: ({ name, model }) => apply(name, removeTarget(model)),
    async readProviderCatalog() {
      const { providers, digest } = await readCatalog(gongbu);
      const contracts = providers
        .filter(({ adapter }) => makesImages(adapter))
        .map((provider) => contractView(gongbu, provider));
      return { schema_version: 1, catalog_digest: digest, contracts };
    },
  };
}
