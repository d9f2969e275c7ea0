import type { Used } from '@hubu/model-answers';

/** Its list prices, in dollars for a million tokens. Tests copy them into Gongbu's price book. */
export const STAND_IN_PRICES = {
  'stand-in-1': { input: '3', output: '15', cache_read: '0.3', cache_write: '3.75' },
  'stand-in-large': { input: '5', output: '25', cache_read: '0.5', cache_write: '6.25' },
  /** A call that writes 1,000 tokens costs exactly 1.00. */
  'stand-in-flat': { input: '0', output: '1000', cache_read: '0', cache_write: '0' },
};

/** Dollars for a thousand. */
export const STAND_IN_SEARCH_PRICE = '10';

/** How many times dearer its `priority` and `fast` tiers are. */
export const STAND_IN_TIER_FACTOR = 2;

/**
 * What it bills, in 10^-12 dollars. This shares no arithmetic with Gongbu, so that it can be
 * evidence. A model that it has no price for is billed as `stand-in-1`.
 */
export function chargeFor(model: string, used: Used): bigint {
  const prices = STAND_IN_PRICES[model as 'stand-in-1'] ?? STAND_IN_PRICES['stand-in-1'];
  const at = (dollars: string, count = 0): bigint =>
    BigInt(Math.round(Number(dollars) * 1e6)) * BigInt(count);
  const tokens =
    at(prices.input, used.input) +
    at(prices.cache_read, used.cacheRead) +
    at(prices.cache_write, (used.cacheWrite ?? 0) + (used.cacheWriteLong ?? 0)) +
    at(prices.output, used.output + (used.reasoning ?? 0));
  const factor = used.tier === 'priority' || used.tier === 'fast' ? STAND_IN_TIER_FACTOR : 1;
  return tokens * BigInt(factor) + at(STAND_IN_SEARCH_PRICE, used.searches) * 1000n;
}
