import { invalidField, Refusal } from '@hubu/contracts';
import { MODEL_DIALECTS, type ModelPriceView, type priceRoutes } from '@hubu/contracts/gongbu';
import type { Handlers } from '@hubu/service';
import type { Caller } from '../access/authenticate';
import type { Gongbu } from '../gongbu';
import { setPrice, unsetPrice } from './set-price';
import { readAddedProviderNames } from './store';
import { updatePrices } from './update-prices';

export function priceHandlers(gongbu: Gongbu): Handlers<typeof priceRoutes, Caller> {
  const { database, logger, prices } = gongbu;
  const heading = (): { schema_version: 1; book_version: string } => ({
    schema_version: 1,
    book_version: prices.edition.list.version,
  });
  const view = (provider: string, model: string): ModelPriceView | undefined =>
    prices.edition.view(provider, model, new Date());

  async function providersInUse(): Promise<string[]> {
    const added = await readAddedProviderNames(database.reader);
    const priced = [...prices.edition.ownPrices.values()].map(({ provider }) => provider);
    return [...new Set([...MODEL_DIALECTS, 'sandbox', ...added, ...priced])];
  }

  return {
    async listPrices({ provider, model }) {
      const views = (provider ? [provider] : await providersInUse()).flatMap((name) =>
        (model ? [model] : prices.models(name, new Date())).flatMap(
          (each) => view(name, each) ?? [],
        ),
      );
      return { ...heading(), prices: views };
    },
    async setPrice(input) {
      const { provider, model } = input;
      const known = await providersInUse();
      if (!known.includes(provider) && !prices.edition.list.providers.includes(provider)) {
        return invalidField('provider', `is not one of ${known.join(', ')}; add it first`);
      }
      const refusal = await setPrice(prices, input);
      if (refusal) return refusal;
      logger.info({ provider, model }, 'price set');
      return { ...heading(), price: view(provider, model) as ModelPriceView };
    },
    async unsetPrice({ provider, model }) {
      const refusal = await unsetPrice(prices, { provider, model });
      if (refusal) return refusal;
      logger.info({ provider, model }, 'price unset');
      return { ...heading(), price: view(provider, model) ?? null };
    },
    async updatePrices(input) {
      const differences = await updatePrices(prices, input, await providersInUse());
      if (differences instanceof Refusal) return differences;
      logger.info(heading(), 'prices updated');
      return { ...heading(), ...differences };
    },
  };
}
