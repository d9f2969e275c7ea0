import { usageError } from '../frame/cli-error';
import { typedAmount } from '../input/typed-amount';

export interface TypedRule {
  image_size?: string;
  rates: Record<string, string>;
}

/** Gathers prices written as `[SIZE:][UNIT=]AMOUNT` into one rule for each size. */
export function typedPrices(prices: string[]): TypedRule[] {
  const rules = new Map<string | undefined, TypedRule>();
  for (const price of prices) {
    const [, size, unit = 'image', amount = ''] =
      /^(?:(\w+):)?(?:([a-z_]+)=)?(.*)$/s.exec(price.trim().toLowerCase()) ?? [];
    const rule = rules.get(size) ?? { image_size: size, rates: {} };
    if (Object.hasOwn(rule.rates, unit)) {
      throw usageError(
        `--price "${price}" prices the same thing twice.`,
        'Give each size its own price, such as 1k:0.04 2k:0.08.',
      );
    }
    rule.rates[unit] = typedAmount(amount, '--price');
    rules.set(size, rule);
  }
  return [...rules.values()];
}
