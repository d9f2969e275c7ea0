import type { ModelPriceView, OwnRates } from '@hubu/contracts/gongbu';
import { unitsOf } from '@hubu/money';
import { LRUCache } from 'lru-cache';
import type { ListPrices } from './list-prices';
import type { Listing, ListPrice } from './listing';
import { outputLimits } from './output-limits';
import type { ModelPrice, PriceBook } from './price-book';
import { provisionalPrice } from './provisional-price';
import { FEE_FACTOR, ownTariff } from './rates';
import { ratesView } from './views';

/** What the operator has set for one model. All else stays as the list has it. */
export interface OwnPrice {
  provider: string;
  model: string;
  /** By service tier, or `standard`. */
  rates: Record<string, OwnRates>;
  webSearch?: string;
  maxOutputTokens?: number;
  contextTokens?: number;
}

export function ownPriceKey(provider: string, model: string): string {
  return `${provider} ${model.toLowerCase()}`;
}

/** These are known not to have their provider's usual search fee. */
const UNUSUAL_SEARCH = /-search|^gemini-[12]\b/;

interface Resolved {
  listing: Listing | undefined;
  own: OwnPrice | undefined;
  prices: Map<ListPrice | undefined, ModelPrice | undefined>;
  provisional?: ModelPrice;
}

/** The price book as it stands between two changes. */
export class Edition implements Omit<PriceBook, 'learn'> {
  private readonly resolved = new LRUCache<string, Resolved>({ max: 5000 });

  constructor(
    readonly list: ListPrices,
    readonly ownPrices: ReadonlyMap<string, OwnPrice>,
  ) {}

  find(provider: string, model: string, at: Date): ModelPrice | undefined {
    const resolved = this.resolve(provider, model);
    const listed = resolved.listing?.priceAt(at);
    if (!resolved.prices.has(listed)) {
      resolved.prices.set(listed, this.combine(provider, model.toLowerCase(), resolved, at));
    }
    return resolved.prices.get(listed);
  }

  priceForCall(provider: string, model: string, at: Date): ModelPrice | undefined {
    const price = this.find(provider, model, at);
    const resolved = this.resolve(provider, model);
    // A listed model with no price is billed for something that is not metered.
    if (price || resolved.listing) return price;
    return (resolved.provisional ??= provisionalPrice(this, provider, model.toLowerCase(), at));
  }

  models(provider: string, at: Date): string[] {
    const names = new Set([
      ...this.list.listings(provider).map(({ source }) => source.id),
      ...[...this.ownPrices.values()].flatMap((own) =>
        own.provider === provider ? own.model : [],
      ),
    ]);
    return [...names].filter((model) => this.find(provider, model, at)).sort();
  }

  view(provider: string, model: string, at: Date): ModelPriceView | undefined {
    const price = this.find(provider, model, at);
    if (!price) return undefined;
    const { listing, own } = this.resolve(provider, model);
    const name = own?.model ?? price.model;
    return {
      provider,
      model: name,
      aliases: name === listing?.source.id ? [...listing.aliases] : [],
      set_by: own ? 'operator' : 'book',
      ...ratesView(price),
      default_output_tokens: price.defaultOutputTokens ?? null,
      max_output_tokens: price.maxOutputTokens ?? null,
    };
  }

  private resolve(provider: string, model: string): Resolved {
    const key = ownPriceKey(provider, model);
    let resolved = this.resolved.get(key);
    if (!resolved) {
      const listing = this.list.find(provider, model.toLowerCase());
      const ofModel = listing && this.ownPrices.get(ownPriceKey(provider, listing.source.id));
      const ofName = this.ownPrices.get(key);
      // What is set for one alias goes over what is set for its model.
      const own = ofName && {
        ...ofModel,
        ...ofName,
        rates: { ...ofModel?.rates, ...ofName.rates },
      };
      resolved = { listing, own: own ?? ofModel, prices: new Map() };
      this.resolved.set(key, resolved);
    }
    return resolved;
  }

  private combine(
    provider: string,
    askedAs: string,
    { listing, own }: Resolved,
    at: Date,
  ): ModelPrice | undefined {
    const listed = listing?.priceAt(at);
    const { standard: ownStandard, ...ownTiers } = own?.rates ?? {};
    const standard = ownStandard ? ownTariff(ownStandard, listed?.standard) : listed?.standard;
    const model = listing?.source.id ?? own?.model;
    if (!standard || !model) return undefined;

    const serviceTiers = new Map(listed?.serviceTiers);
    for (const [tier, rates] of Object.entries(ownTiers)) {
      serviceTiers.set(tier, ownTariff(rates, serviceTiers.get(tier) ?? standard));
    }
    const fees = { ...listed?.fees };
    if (own?.webSearch) fees.webSearch = unitsOf(own.webSearch) * FEE_FACTOR;
    // The fee is the tool's, yet the list leaves it off some models, Codex's among them.
    if (!UNUSUAL_SEARCH.test(model)) fees.webSearch ??= this.list.usualSearchFee(provider, at);

    const price = { standard, serviceTiers, fees };
    return {
      model,
      ...price,
      ...outputLimits({ model, askedAs }, own?.maxOutputTokens),
      contextTokens: own?.contextTokens ?? listing?.source.context_window ?? undefined,
      thinks: true,
      isProvisional: false,
      snapshot: {
        book_version: this.list.version,
        set_by: own ? 'operator' : 'book',
        provider,
        model,
        ...ratesView(price),
      },
    };
  }
}
