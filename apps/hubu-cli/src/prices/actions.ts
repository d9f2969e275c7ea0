import type { OwnRates } from '@hubu/contracts/gongbu';
import type { Cli } from '../frame/cli';
import { CliError, usageError } from '../frame/cli-error';
import { confirmOrStop } from '../input/prompt';
import { optionalAmount, typedAmount } from '../input/typed-amount';
import { gongbuOf } from '../services/clients';
import { firstNames } from '../terminal/first-names';
import { describeRefresh } from './advice';
import { printPrice, printPrices, printProvisional } from './print-prices';

const MAX_NAMES_SHOWN = 20;

interface SetOptions {
  input?: string;
  output?: string;
  cacheRead?: string;
  cacheWrite?: string;
  cacheWriteLong?: string;
  serviceTier?: string;
  webSearch?: string;
  maxOutputTokens?: number;
  contextTokens?: number;
  yes?: boolean;
}

export async function listPrices(
  cli: Cli,
  _: object,
  provider?: string,
  model?: string,
): Promise<void> {
  const answer = await gongbuOf(cli).listPrices({ provider, model });
  cli.out.result(answer, () => {
    const [first] = answer.prices;
    if (model && first) printPrice(cli, first);
    else printPrices(cli, answer.prices);
    printProvisional(cli, answer.provisional);
    cli.out.note(`USD for a million tokens, from ${answer.book_version}.`);
    cli.out.note(describeRefresh(answer.refresh));
  });
}

export async function setPrice(
  cli: Cli,
  options: SetOptions,
  provider: string,
  model: string,
): Promise<void> {
  const request = {
    provider,
    model,
    rates: ratesOf(options),
    service_tier: options.serviceTier,
    web_search: optionalAmount(options.webSearch, '--web-search'),
    max_output_tokens: options.maxOutputTokens,
    context_tokens: options.contextTokens,
  };
  const answer = await confirming(options, (confirmed) =>
    gongbuOf(cli).setPrice({ ...request, confirmed }),
  );
  cli.out.result(answer, () => {
    printPrice(cli, answer.price);
    cli.out.note(
      'USD for a million tokens, from the next call on. Earlier calls at a provisional price ' +
        'are corrected by themselves; "hubu ledger correct" mends any others.',
    );
  });
}

export async function unsetPrice(
  cli: Cli,
  _: object,
  provider: string,
  model: string,
): Promise<void> {
  const answer = await gongbuOf(cli).unsetPrice({ provider, model });
  cli.out.result(answer, () =>
    answer.price
      ? printPrice(cli, answer.price)
      : cli.out.line(`${model} now has no price of its own.`),
  );
}

export async function updatePrices(
  cli: Cli,
  options: { bundled?: boolean; yes?: boolean },
  place?: string,
): Promise<void> {
  if (options.bundled && place) throw usageError('Give a source or --bundled, not both.');
  const gongbu = gongbuOf(cli);
  const { readSource } = await import('./read-source');
  const data = options.bundled ? undefined : await readSource(place);
  const answer = await confirming(options, (confirmed) =>
    gongbu.updatePrices({
      source: data?.source ?? null,
      dated: data?.date.toISOString(),
      confirmed,
    }),
  );
  cli.out.result(answer, () => {
    cli.out.fields({
      Version: answer.book_version,
      Added: named(answer.added),
      Changed: named(answer.changed),
      Removed: named(answer.removed),
    });
    for (const reason of answer.left_out.slice(0, MAX_NAMES_SHOWN))
      cli.out.line(`Left out ${reason}.`);
    if (answer.is_older_than_release) {
      cli.out.note(
        `The data is dated ${data?.date.toISOString().slice(0, 10)}, before this release's, so newer prices stay.`,
      );
    }
  });
}

function ratesOf(options: SetOptions): OwnRates | undefined {
  const { input, output, cacheRead, cacheWrite, cacheWriteLong, serviceTier } = options;
  if (input !== undefined && output !== undefined) {
    return {
      input: typedAmount(input, '--input'),
      output: typedAmount(output, '--output'),
      cache_read: optionalAmount(cacheRead, '--cache-read'),
      cache_write: optionalAmount(cacheWrite, '--cache-write'),
      cache_write_long: optionalAmount(cacheWriteLong, '--cache-write-long'),
    };
  }
  const rate = input ?? output ?? cacheRead ?? cacheWrite ?? cacheWriteLong ?? serviceTier;
  const other = options.webSearch ?? options.maxOutputTokens ?? options.contextTokens;
  if (rate === undefined && other !== undefined) return undefined;
  throw usageError(
    'A price needs both --input and --output.',
    'Give each in USD for a million tokens, such as --input 3 --output 15.',
  );
}

/** Puts Gongbu's doubt about a price to the person, and sends it again if they stand by it. */
async function confirming<Answer>(
  { yes = false }: { yes?: boolean },
  send: (confirmed: boolean) => Promise<Answer>,
): Promise<Answer> {
  try {
    return await send(yes);
  } catch (error) {
    if (!(error instanceof CliError) || error.code !== 'price_questioned') throw error;
    await confirmOrStop(`${error.message.replace(/\.?$/, '.')} Is it right?`);
    return send(true);
  }
}

function named(models: readonly string[]): string {
  return firstNames(models, MAX_NAMES_SHOWN) || 'none';
}
