import type { Call } from '../call';

/**
 * Closing a stream's connection stops the model, and its bill, at these. The list is the one that
 * OpenRouter keeps of its providers. Google's SDK says that it goes on, as any other server may.
 */
const STOP_WHEN_CLOSED = new Set([
  'anthropic',
  'avian',
  'azure',
  'chutes',
  'cloudflare',
  'cohere',
  'deepinfra',
  'deepseek',
  'fireworks',
  'friendli',
  'hyperbolic',
  'novita',
  'openai',
  'together',
  'xai',
]);

/** Allowances, in tokens a second: no provider publishes these. The first that matches applies. */
const FASTEST_RATES: [model: RegExp, rate: number][] = [
  [/\b(spark|ultrafast|oss)\b/, 3000],
  [/\b(haiku|mini|nano|luna|flash|lite)\b/, 1000],
  [/^claude-/, 200],
];
const FIRST_PARTY_RATE = 300;
/** Other hosts serve small models, some on hardware made for speed. */
const OTHER_HOST_RATE = 3000;
const FASTER_TIERS: Partial<Record<string, number>> = { fast: 3, priority: 3, ultrafast: 15 };

export function stopsWhenClosed({ upstream }: Call): boolean {
  return STOP_WHEN_CLOSED.has(upstream.name);
}

/** The most tokens that the model writes in a second, for each choice. */
export function fastestRate({ demand: { provider, price, tier } }: Call): number {
  const rate = ['openai', 'anthropic', 'gemini'].includes(provider)
    ? (FASTEST_RATES.find(([model]) => model.test(price.model))?.[1] ?? FIRST_PARTY_RATE)
    : OTHER_HOST_RATE;
  return rate * (FASTER_TIERS[tier] ?? 1);
}
