import type { ModelPriceView } from '@hubu/contracts/gongbu';
import { formatUnits } from '@hubu/money';
import type { ListPrice } from './listing';
import { FEE_FACTOR } from './rates';

export type RatesView = Pick<ModelPriceView, 'tariffs' | 'usd_per_thousand_uses'>;

export function ratesView({ standard, serviceTiers, fees }: ListPrice): RatesView {
  const tariffs = [['standard', standard] as const, ...serviceTiers].map(([name, tariff]) => [
    name,
    tariff.map(({ aboveTokens, rates }) => ({
      above_tokens: aboveTokens,
      usd_per_million: inDollars(rates, 1n),
    })),
  ]);
  return {
    tariffs: Object.fromEntries(tariffs),
    usd_per_thousand_uses: inDollars(fees, FEE_FACTOR),
  };
}

function inDollars(rates: object, divisor: bigint): Record<string, string> {
  const stated = (Object.entries(rates) as [string, bigint | undefined][]).flatMap(
    ([name, rate]) => (rate === undefined ? [] : [[snakeCase(name), formatUnits(rate / divisor)]]),
  );
  return Object.fromEntries(stated);
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
