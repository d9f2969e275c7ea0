import { chargeUnits } from '@hubu/money';
import { RATE_SCALE, type ModelPrice, type TokenRates } from '../../prices/price-book';
import { dearest, tariffOf, type TokenKind, type Usage } from '../../prices/usage';
import type { Demand } from './demand';
import type { Limits } from './limits';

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

/** The most that a call can use, over all runs of the model. */
export interface Most extends Pick<Usage, 'searches'> {
  inputTokens: number;
  outputTokens: number;
}

export function contextTokensOf({ contextTokens }: ModelPrice): number {
  return contextTokens ?? USUAL_CONTEXT_TOKENS;
}

/** No token is shorter than a byte. */
export function mostInputTokens(demand: Demand, bodyBytes: number): number {
  const shown = bodyBytes - demand.imageBytes + demand.hiddenTokens + FRAMING_TOKENS;
  return demand.isOpaque ? Math.max(shown, contextTokensOf(demand.price)) : shown;
}

/** With `usesShown`, it counts only that many uses of the tools whose every use a stream shows. */
export function mostUsed(
  demand: Demand,
  inputTokens: number,
  limits: Limits,
  usesShown = Infinity,
): Most {
  const tools = demand.serverTools
    .map((tool) => {
      const uses = tool.takesLimit ? Math.min(tool.uses, limits.searches) : tool.uses;
      return { ...tool, uses: tool.isShown ? Math.min(uses, usesShown) : uses };
    })
    .sort((left, right) => right.resultTokens - left.resultTokens);

  const runs = tools.reduce((sum, { uses, rerunsModel }) => sum + (rerunsModel ? uses : 0), 1);
  const most = {
    inputTokens: inputTokens * runs,
    outputTokens: (limits.outputTokens + demand.predictedTokens) * demand.choices * runs,
    searches: 0,
  };
  // Every run reads all the results before it, so it is dearest if the largest come first.
  let runsLeft = runs - 1;
  for (const { uses, resultTokens, rerunsModel, hasFee } of tools) {
    const readings = rerunsModel ? uses * runsLeft - (uses * (uses - 1)) / 2 : uses;
    most.inputTokens += readings * resultTokens;
    if (rerunsModel) runsLeft -= uses;
    if (hasFee) most.searches += uses;
  }
  return most;
}

/** What to hold: every token at the dearest rate that it could be billed at. */
export function worstUnits(demand: Demand, inputTokens: number, limits: Limits): bigint {
  const most = mostUsed(demand, inputTokens, limits);
  const rates = reachableRates(demand, most.inputTokens);
  const amount =
    BigInt(most.inputTokens) * dearest(rates, inputKinds(demand)) +
    BigInt(most.outputTokens) * dearest(rates, OUTPUT) +
    BigInt(most.searches) * (demand.price.fees.webSearch ?? 0n);
  // Even a free model's call needs a hold, and a hold is above zero.
  return chargeUnits({ amount, scale: RATE_SCALE }) || 1n;
}

/** What to count tokens as, when nothing shows how they were billed. */
export function dearestKinds(
  demand: Demand,
  inputTokens: number,
): Record<'input' | 'output', TokenKind> {
  const rates = reachableRates(demand, inputTokens);
  const among = (kinds: TokenKind[]): TokenKind =>
    kinds.reduce((most, kind) => (dearest(rates, [kind]) > dearest(rates, [most]) ? kind : most));
  return { input: among(inputKinds(demand)), output: among(OUTPUT) };
}

/** A provider may serve the standard tier in place of the one asked for. */
function reachableRates({ price, tier }: Demand, inputTokens: number): TokenRates[] {
  return [...price.standard, ...tariffOf(price, tier)]
    .filter(({ aboveTokens }) => aboveTokens === 0 || inputTokens > aboveTokens)
    .map(({ rates }) => rates);
}

function inputKinds({ hasMedia, hasLongCache }: Demand): TokenKind[] {
  return [
    ...TEXT_INPUT,
    ...(hasMedia ? MEDIA_INPUT : []),
    ...(hasLongCache ? (['cacheWriteLong'] as const) : []),
  ];
}
