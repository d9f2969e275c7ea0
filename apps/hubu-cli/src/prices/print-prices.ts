import type { ModelPriceView, ProvisionalUseView } from '@hubu/contracts/gongbu';
import type { Cli } from '../frame/cli';
import type { Columns } from '../terminal/output';
import { adviceFor } from './advice';

type Tier = ModelPriceView['tariffs'][string][number];

/** The rates that a call is charged, whether they were stated or follow from the input's. */
const RATE_COLUMNS: Columns<{ tier: Tier | undefined }> = {
  INPUT: ({ tier }) => rateOf(tier, 'input'),
  OUTPUT: ({ tier }) => rateOf(tier, 'output'),
  'CACHE READ': ({ tier }) => rateOf(tier, 'cache_read'),
  'CACHE WRITE': ({ tier }) => rateOf(tier, 'cache_write'),
};

function rateOf(tier: Tier | undefined, name: string): string | undefined {
  return tier?.usd_per_million[name] ?? tier?.usd_per_million['input'];
}

export function printPrices({ out }: Cli, prices: readonly ModelPriceView[]): void {
  out.table(
    prices.map((price) => ({ ...price, tier: price.tariffs['standard']?.[0] })),
    {
      PROVIDER: (row) => row.provider,
      MODEL: (row) => row.model,
      ...RATE_COLUMNS,
      'SET BY': (row) => row.set_by,
    },
    'Nothing there has a price. Set one with "hubu price set", or try "hubu price update".',
  );
}

export function printPrice({ out }: Cli, price: ModelPriceView): void {
  const fees = Object.entries(price.usd_per_thousand_uses).map((fee) => fee.join(' '));
  out.fields({
    Model: `${price.provider} ${price.model}`,
    Aliases: price.aliases.join(', ') || null,
    'Set by': price.set_by,
    'USD for 1,000 uses': fees.join(', ') || null,
    'Output limit': price.max_output_tokens ? `${price.max_output_tokens} tokens` : null,
    'Output cap': price.default_output_tokens
      ? `${price.default_output_tokens} tokens, if a call gives none`
      : null,
  });
  out.table(
    Object.entries(price.tariffs).flatMap(([name, tiers]) => tiers.map((tier) => ({ name, tier }))),
    {
      TIER: ({ name }) => name,
      'INPUT OVER': ({ tier }) => (tier.above_tokens ? `${tier.above_tokens} tokens` : null),
      ...RATE_COLUMNS,
    },
    '',
  );
}

export function printProvisional({ out }: Cli, uses: readonly ProvisionalUseView[]): void {
  const [latest] = uses;
  if (!latest) return;
  out.line();
  out.line('Booked as estimates at a provisional price, and corrected once a price arrives:');
  out.table(
    uses,
    {
      PROVIDER: (use) => use.provider,
      MODEL: (use) => use.model,
      TIER: (use) => use.service_tier,
      CALLS: (use) => String(use.calls),
      'LAST CALL': (use) => use.last_called_at,
    },
    '',
  );
  out.line(adviceFor(latest));
}
