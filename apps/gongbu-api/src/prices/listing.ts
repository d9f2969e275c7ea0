import type { SourceConstraint, SourceModel, SourcePrices } from '@hubu/contracts/gongbu';
import { aliasesOf } from './names';
import type { ModelPrice, Tariff } from './price-book';
import { feesOf, tariffOf } from './rates';

const DAY_MS = 86_400_000;

export type ListPrice = Pick<ModelPrice, 'standard' | 'serviceTiers' | 'fees'>;

interface Period {
  holdsAt(ms: number): boolean;
  prices: SourcePrices;
}

/** One model of the source, with the prices that it has had and will have. */
export class Listing {
  readonly aliases: readonly string[];
  private readonly periods: Period[];
  private readonly variants: (Period & { tier: string })[];
  private readonly known = new Map<string, ListPrice | undefined>();

  constructor(readonly source: SourceModel) {
    const { prices, price_variants } = source;
    this.aliases = aliasesOf(source);
    this.periods = (Array.isArray(prices) ? prices : [{ prices }]).map(periodOf);
    this.variants = (price_variants ?? []).flatMap((variant) => {
      const { service_tier: tier, ...others } = variant.when;
      const isTier = tier && tier !== 'default' && Object.keys(others).length === 0;
      return isTier ? { ...periodOf(variant), tier } : [];
    });
  }

  /** The same object for as long as the price stands. */
  priceAt(at: Date): ListPrice | undefined {
    const ms = at.getTime();
    // As in the source: the last period that holds, or else the first.
    const index = Math.max(
      this.periods.findLastIndex((period) => period.holdsAt(ms)),
      0,
    );
    const key = `${index} ${this.variants.map((variant) => variant.holdsAt(ms))}`;
    if (!this.known.has(key)) this.known.set(key, this.compile(index, ms));
    return this.known.get(key);
  }

  private compile(index: number, ms: number): ListPrice | undefined {
    const prices = this.periods[index]?.prices ?? {};
    const standard = tariffOf(prices);
    if (!standard) return undefined;

    const serviceTiers = new Map<string, Tariff>();
    for (const variant of this.variants) {
      if (serviceTiers.has(variant.tier) || !variant.holdsAt(ms)) continue;
      const changed = Object.entries(variant.prices).filter(([, price]) => price !== null);
      const tariff = tariffOf({ ...prices, ...Object.fromEntries(changed) });
      if (tariff) serviceTiers.set(variant.tier, tariff);
    }
    return { standard, serviceTiers, fees: feesOf(prices) };
  }
}

function periodOf(entry: { constraint?: SourceConstraint | null; prices: SourcePrices }): Period {
  return { holdsAt: testOf(entry.constraint), prices: entry.prices };
}

function testOf(constraint: SourceConstraint | null | undefined): Period['holdsAt'] {
  if (!constraint) return () => true;
  if ('start_date' in constraint) {
    const startMs = Date.parse(constraint.start_date);
    return (ms) => ms >= startMs;
  }
  const msOfDay = (time: string): number => Date.parse(`1970-01-02T${time}`) % DAY_MS;
  const startMs = msOfDay(constraint.start_time);
  // Counted from its start, so that a window may pass midnight.
  const sinceStart = (ms: number): number => (ms + DAY_MS - startMs) % DAY_MS;
  const lengthMs = sinceStart(msOfDay(constraint.end_time));
  return (ms) => sinceStart(ms) < lengthMs;
}
