import { hash } from 'node:crypto';
import {
  modelName,
  priceSource,
  SANDBOX_MODEL,
  type PriceSource,
  type SourceModel,
} from '@hubu/contracts/gongbu';
import { canonicalJson } from '@hubu/json';
import { waitForUpdate } from '@pydantic/genai-prices';
import { Listing } from './listing';
import { withDateMasked } from './names';

/** Gongbu's names for the providers that the source calls something else. */
const SOURCE_IDS = new Map([
  ['gemini', 'google'],
  ['xai', 'x-ai'],
]);

const SANDBOX: PriceSource[number] = {
  id: 'sandbox',
  models: [
    {
      id: SANDBOX_MODEL,
      match: {},
      context_window: 1_000_000,
      prices: { input_mtok: 0.1, cache_read_mtok: 0.01, output_mtok: 0.5, web_searches_kcount: 1 },
    },
  ],
};

/** The data that came with the package. Nothing is fetched: no update was ever asked of it. */
export async function readBundledSource(): Promise<PriceSource> {
  return priceSource.parse(await waitForUpdate());
}

interface Index {
  listings: Listing[];
  byName: Map<string, Listing>;
}

/** One version of the published prices: the bundled data, with any newer data laid over it. */
export class ListPrices {
  readonly version: string;
  private readonly models = new Map<string, Map<string, SourceModel>>();
  private readonly indexes = new Map<string, Index>();

  constructor(bundled: PriceSource, newer: PriceSource | null) {
    for (const { id: name, models } of [SANDBOX, ...(newer ?? []), ...bundled]) {
      const id = sourceIdOf(name);
      const known = this.models.get(id) ?? new Map<string, SourceModel>();
      this.models.set(id, known);
      for (const model of models) if (!known.has(model.id)) known.set(model.id, model);
    }
    const content = [...this.models].map(([id, models]) => [id, [...models.values()]]);
    this.version = `genai-prices:${hash('sha256', canonicalJson(content)).slice(0, 12)}`;
  }

  /** By Gongbu's names for them. */
  get providers(): string[] {
    const names = new Map([...SOURCE_IDS].map(([name, id]) => [id, name]));
    return [...this.models.keys()].map((id) => names.get(id) ?? id);
  }

  /** `name` is in lower case. */
  find(provider: string, name: string): Listing | undefined {
    const byName = this.indexOf(provider)?.byName;
    return byName?.get(name) ?? byName?.get(withDateMasked(name));
  }

  listings(provider: string): readonly Listing[] {
    return this.indexOf(provider)?.listings ?? [];
  }

  /** The models that the provider is known to offer still. */
  current(provider: string): readonly Listing[] {
    return this.listings(provider);
  }

  /** The search fee that most of a provider's models have, if any has one. */
  usualSearchFee(provider: string, at: Date): bigint | undefined {
    const counts = new Map<bigint, number>();
    for (const listing of this.listings(provider)) {
      const fee = listing.priceAt(at)?.fees.webSearch;
      if (fee !== undefined) counts.set(fee, (counts.get(fee) ?? 0) + 1);
    }
    return [...counts].sort(([, left], [, right]) => right - left)[0]?.[0];
  }

  private indexOf(provider: string): Index | undefined {
    const known = this.indexes.get(provider);
    const models = this.models.get(sourceIdOf(provider));
    if (known || !models) return known;

    const listings = [...models.values()]
      .filter(({ id }) => modelName.safeParse(id).success)
      .map((model) => new Listing(model));
    // Later entries win, so an id beats an alias, and newer data beats the bundled.
    const byName = new Map([
      ...listings.toReversed().flatMap((each) => each.aliases.map((name) => [name, each] as const)),
      ...listings.map((each) => [each.source.id.toLowerCase(), each] as const),
    ]);
    const index = { listings, byName };
    this.indexes.set(provider, index);
    return index;
  }
}

function sourceIdOf(provider: string): string {
  return SOURCE_IDS.get(provider) ?? provider;
}
