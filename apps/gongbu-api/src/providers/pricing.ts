import {
  PRICE_UNITS,
  type ImageSize,
  type PriceUnit,
  type PricingRule,
} from '@hubu/contracts/gongbu';
import { UNITS_PER_CENT, unitsOf } from '@hubu/money';
import type { Dimensions, PricedModel } from '../adapters/adapter';

const PIXELS_PER_MEGAPIXEL = 1024 * 1024;

export interface Price {
  rule: PricingRule;
  quantities: Record<PriceUnit, number>;
  units: bigint;
}

/** States each rate as cents over a power of ten, so every price is a whole number of units. */
export function rulesOf({ model, pricing }: PricedModel): PricingRule[] {
  return pricing.map(({ image_size, rates }) => ({
    rule_id: `${model}:${image_size ?? 'any'}`,
    ...(image_size && { selector: { image_size } }),
    currency: 'usd',
    components: PRICE_UNITS.flatMap((unit) => {
      const rate = rates[unit];
      return rate === undefined ? [] : [{ unit, ...centsFraction(unitsOf(rate)) }];
    }),
  }));
}

/** The price of one image, under its size's own rule or else the rule for any size. */
export function priceOf(
  rules: readonly PricingRule[],
  size: ImageSize,
  { width, height }: Dimensions,
): Price | undefined {
  const rule =
    rules.find(({ selector }) => selector?.image_size === size) ??
    rules.find(({ selector }) => !selector);
  if (!rule) return undefined;

  const megapixel = Math.ceil((width * height) / PIXELS_PER_MEGAPIXEL);
  const quantities = { request: 1, image: 1, megapixel, additional_megapixel: megapixel - 1 };
  let units = 0n;
  for (const { unit, rate_numerator_minor, rate_denominator } of rule.components) {
    const rate = (BigInt(rate_numerator_minor) * UNITS_PER_CENT) / BigInt(rate_denominator);
    units += BigInt(quantities[unit]) * rate;
  }
  return { rule, quantities, units };
}

function centsFraction(units: bigint): { rate_numerator_minor: number; rate_denominator: number } {
  let [numerator, denominator] = [units, UNITS_PER_CENT];
  while (denominator > 1n && numerator % 10n === 0n) {
    numerator /= 10n;
    denominator /= 10n;
  }
  return { rate_numerator_minor: Number(numerator), rate_denominator: Number(denominator) };
}
