import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { wholeNumber } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declarePrice(program: Command): void {
  const price = program.command('price').description('manage the prices of models');
  const forModel = (name: string, description: string): Command =>
    price
      .command(name)
      .description(description)
      .argument('<provider>', 'such as openai, anthropic or gemini')
      .argument('<model>', 'the exact name that calls use');

  price
    .command('list')
    .description('list prices, in USD for a million tokens')
    .argument('[provider]', 'only this provider')
    .argument('[model]', 'only this model, with its tiers and aliases')
    .action(run('listPrices'));
  forModel('set', "set a model's price, in USD for a million tokens, or its limits")
    .option('--input <amount>', 'input tokens')
    .option('--output <amount>', 'output tokens, reasoning included')
    .option('--cache-read <amount>', 'input read from the cache (default: the usual ratio)')
    .option('--cache-write <amount>', 'input written to the cache (default: the usual ratio)')
    .option('--cache-write-long <amount>', 'the same, kept longer (default: the usual ratio)')
    .option('--service-tier <tier>', 'price this tier, such as priority, fast or geo:us')
    .option('--web-search <amount>', 'USD for a thousand searches')
    .option('--max-output-tokens <count>', 'the cap for a call that has none', wholeNumber(1))
    .option('--context-tokens <count>', "the model's context window", wholeNumber(1))
    .option('--yes', 'go ahead even if the price looks wrong')
    .action(run('setPrice'));
  forModel('unset', 'forget what you set for a model').action(run('unsetPrice'));
  price
    .command('update')
    .description('take newer prices now; your own prices stay')
    .argument(
      '[source]',
      "a URL or file of LiteLLM, models.dev or genai-prices (default: LiteLLM's)",
    )
    .option('--bundled', 'go back to the data that came with this release')
    .option('--yes', 'go ahead even if a price looks wrong')
    .action(run('updatePrices'));
}
