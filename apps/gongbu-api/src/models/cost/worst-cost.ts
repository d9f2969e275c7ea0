import { chargeUnits } from '@hubu/money';
import { RATE_SCALE } from '../../prices/price-book';
import { dearest, tariffOf, type TokenKind } from '../../prices/usage';
import type { Demand } from './demand';

/** What a provider wraps around a conversation. A message's own JSON covers its separators. */
export const FRAMING_TOKENS = 64;

const USUAL_CONTEXT_TOKENS = 1_048_576;

const TEXT_INPUT: TokenKind[] = ['input', 'cacheRead', 'cacheWrite'];
const MEDIA_INPUT: TokenKind[] = [
  'inputAudio',
  'inputImage',
  'inputVideo',
  'cacheReadAudio',
  'cacheReadImage',
];
const OUTPUT: TokenKind[] = ['output', 'outputAudio', 'outputImage'];

/** No token is shorter than a byte. */
export function mostInputTokens(demand: Demand, bodyBytes: number): number {
  const shown = bodyBytes - demand.imageBytes + demand.hiddenTokens + FRAMING_TOKENS;
  const window = demand.price.contextTokens ?? USUAL_CONTEXT_TOKENS;
  return demand.isOpaque ? Math.max(shown, window) : shown;
}

/**
 * What to hold for a call with at most `inputTokens`: every token at the dearest rate that it
 * could be billed at. A provider may serve the standard tier in place of the one asked for.
 */
export function worstUnits(demand: Demand, inputTokens: number): bigint {
  const { price, passes } = demand;
  const input = inputTokens * passes + demand.resultTokens;
  const reachable = [...price.standard, ...(tariffOf(price, demand.tier) ?? [])]
    .filter(({ aboveTokens }) => aboveTokens === 0 || input > aboveTokens)
    .map(({ rates }) => rates);
  const inputKinds = [
    ...TEXT_INPUT,
    ...(demand.hasMedia ? MEDIA_INPUT : []),
    ...(demand.hasLongCache ? (['cacheWriteLong'] as const) : []),
  ];

  const amount =
    BigInt(input) * dearest(reachable, inputKinds) +
    BigInt(demand.outputTokens) * BigInt(passes) * dearest(reachable, OUTPUT) +
    BigInt(demand.searches) * (price.fees.webSearch ?? 0n);
  // Even a free model's call needs a hold, and a hold is above zero.
  return chargeUnits({ amount, scale: RATE_SCALE }) || 1n;
}
