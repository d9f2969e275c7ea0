import type { Tariff, TokenKind, TokenRates } from './price-book';

const FALLBACKS: Record<TokenKind, TokenKind> = {
  input: 'input',
  output: 'output',
  cacheRead: 'input',
  cacheWrite: 'input',
  cacheWriteLong: 'cacheWrite',
  inputAudio: 'input',
  inputImage: 'input',
  inputVideo: 'input',
  cacheReadAudio: 'cacheRead',
  cacheReadImage: 'cacheRead',
  outputAudio: 'output',
  outputImage: 'output',
};

export function rateOf(rates: TokenRates, kind: TokenKind): bigint {
  return rates[kind] ?? rateOf(rates, FALLBACKS[kind]);
}

/** The rates for a call with this much input. */
export function ratesAt(tariff: Tariff, inputTokens: number): TokenRates {
  return (tariff.findLast(({ aboveTokens }) => inputTokens > aboveTokens) ?? tariff[0]).rates;
}

/** A tariff that changes at each length where any of `shapes` does. */
export function tariffLike(
  shapes: readonly Tariff[],
  ratesFor: (inputTokens: number) => TokenRates,
): Tariff {
  const starts = new Set(shapes.flatMap((shape) => shape.map(({ aboveTokens }) => aboveTokens)));
  const later = [...starts].filter(Boolean).sort((left, right) => left - right);
  const tierAbove = (aboveTokens: number): Tariff[0] => ({
    aboveTokens,
    rates: ratesFor(aboveTokens + 1),
  });
  return [tierAbove(0), ...later.map(tierAbove)];
}

export function statedIn(rates: TokenRates): [TokenKind, bigint][] {
  return Object.entries(rates).filter(([, rate]) => rate !== undefined) as [TokenKind, bigint][];
}

export function multiplied(tariff: Tariff, multiple: bigint): Tariff {
  return tariffLike([tariff], (inputTokens) => {
    const rates = { ...ratesAt(tariff, inputTokens) };
    for (const [kind, rate] of statedIn(rates)) rates[kind] = rate * multiple;
    return rates;
  });
}
