import { isDeepStrictEqual } from 'node:util';
import type { Refusal } from '@hubu/contracts';
import type { PriceSource } from '@hubu/contracts/gongbu';
import { ListPrices } from './list-prices';
import type { ListPrice } from './listing';
import { oddityOf, questioned } from './odd-prices';
import { SOURCE_KEY, type StoredPriceBook } from './stored-price-book';

/** Each entry is a provider and a model. */
export type Differences = Record<'added' | 'changed' | 'removed', string[]>;

export async function updatePrices(
  book: StoredPriceBook,
  { source, confirmed }: { source: PriceSource | null; confirmed: boolean },
  providersInUse: readonly string[],
): Promise<Differences | Refusal> {
  const now = new Date();
  const before = pricesOf(book.edition.list, now);
  const list = new ListPrices(book.bundled, source);
  const after = pricesOf(list, now);
  const differing = [...after].filter(
    ([name, price]) => !isDeepStrictEqual(price, before.get(name)),
  );

  const oddities = differing.flatMap(([name, { standard }]) => {
    const oddity = oddityOf(standard[0].rates, before.get(name)?.standard[0].rates);
    return oddity ? `${name}: ${oddity}` : [];
  });
  const known = [...providersInUse, ...book.edition.list.providers];
  const unknown = list.providers.filter((provider) => !known.includes(provider));
  if (source && !confirmed && oddities.length + unknown.length > 0) {
    return questioned(oddities, unknown);
  }

  await book.change(SOURCE_KEY, () => source);
  const names = differing.map(([name]) => name);
  return {
    added: names.filter((name) => !before.has(name)),
    changed: names.filter((name) => before.has(name)),
    removed: [...before.keys()].filter((name) => !after.has(name)),
  };
}

function pricesOf(list: ListPrices, at: Date): Map<string, ListPrice> {
  const prices = new Map<string, ListPrice>();
  for (const provider of list.providers) {
    for (const listing of list.listings(provider)) {
      const price = listing.priceAt(at);
      if (price) prices.set(`${provider} ${listing.source.id}`, price);
    }
  }
  return prices;
}
