import type { Used } from '@hubu/model-answers';

/**
 * The list prices of the clients' default models, in dollars for a million tokens. They are copied
 * here, and share no code or data with Gongbu, so that the bill can be evidence.
 */
const PRICES: Record<string, [input: number, output: number, read: number, write: number]> = {
  'claude-opus-5-6': [4, 20, 0.2, 5],
  'claude-sonnet-4-6': [3, 15, 0.3, 3.75],
  'claude-haiku-5-5': [0.1, 0.5, 0.01, 0.125],
  'gpt-5.4': [2.5, 15, 0.25, 2.5],
  'gpt-6.3-astra': [8, 40, 0.4, 10],
  'gemini-3-flash-preview': [0.5, 3, 0.05, 0.5],
  'gemini-3.1-pro-preview': [2, 12, 0.2, 2],
  'gemini-3.5-flash-lite': [0.3, 2.5, 0.03, 0.3],
  'gemini-3.8-flash': [1.5, 7.5, 0.15, 1.5],
};

const DOLLARS_A_MILLION_SEARCHES = 10_000;

/** In 10^-12 dollars. */
export function chargeFor(model: string, used: Used): bigint {
  const prices = PRICES[model];
  if (!prices) throw new Error(`The provider has no model ${model}.`);
  const [input, output, read, write] = prices;
  const at = (dollars: number, count = 0): bigint =>
    BigInt(Math.round(dollars * 1e6)) * BigInt(count);
  return (
    at(input, used.input) +
    at(output, used.output + (used.reasoning ?? 0)) +
    at(read, used.cacheRead) +
    at(write, used.cacheWrite) +
    at(DOLLARS_A_MILLION_SEARCHES, used.searches)
  );
}
