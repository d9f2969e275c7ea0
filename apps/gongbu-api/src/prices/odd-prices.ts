import { Refusal } from '@hubu/contracts';
import { formatUnits } from '@hubu/money';
import type { TokenRates } from './price-book';

/** In millionths of a dollar for a million tokens. Every published price lies between these. */
const LOWEST = 1000n;
const HIGHEST = 1_000_000_000n;
/** A wrong unit is off by a hundred or more; no discount or repricing comes near this. */
const MOST_TIMES_OFF = 20n;
const MAX_SHOWN = 5;

const WORDS = {
  input: 'input',
  output: 'output',
  cacheRead: 'cache-read',
  cacheWrite: 'cache-write',
  cacheWriteLong: 'long cache-write',
} as const;

/** What makes these rates look like a slip of unit, if anything does. */
export function oddityOf(rates: TokenRates, listed: TokenRates | undefined): string | undefined {
  for (const name of Object.keys(WORDS) as (keyof typeof WORDS)[]) {
    const [rate, usual] = [rates[name], listed?.[name]];
    if (rate === undefined || rate === usual) continue;
    const stated = `the ${WORDS[name]} price, ${formatUnits(rate)} USD a million tokens,`;
    if (usual && (rate > usual * MOST_TIMES_OFF || rate * MOST_TIMES_OFF < usual)) {
      return `${stated} is far from the listed ${formatUnits(usual)}`;
    }
    if (rate > HIGHEST) return `${stated} is above that of any known model`;
    if (rate > 0n && rate < LOWEST) return `${stated} looks like a price for one token`;
  }
  return undefined;
}

export function questioned(oddities: readonly string[]): Refusal {
  const more = oddities.length > MAX_SHOWN ? ` and ${oddities.length - MAX_SHOWN} more` : '';
  return new Refusal(
    'price_questioned',
    `${oddities.slice(0, MAX_SHOWN).join('; ')}${more}; check the unit`,
  );
}
