import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareProvider(program: Command): void {
  const provider = program.command('provider').description("manage Gongbu's providers and prices");
  const forOne = (name: string, description: string): Command =>
    provider
      .command(name)
      .description(description)
      .argument('<name>', 'the provider, from "hubu provider list"');

  forOne('add', 'turn a provider on; its key is read from standard input or a hidden prompt')
    .option(
      '--base-url <url>',
      "its address as its SDK takes it; under a new name, an OpenAI-compatible server's",
    )
    .option('--no-key', 'for a server that takes none')
    .option('--max-execution-amount <amount>', 'offer nothing that costs more than this')
    .option('--keep-key', 'change the settings of a provider that is on, without a new key')
    .action(run('addProvider'));
  provider
    .command('list')
    .description('list providers, models and prices')
    .action(run('listProviders'));
  forOne('remove', 'turn a provider off, and forget its key and prices').action(
    run('removeProvider'),
  );
  forOne('set-target', 'offer a model, or replace all its prices')
    .requiredOption('--model <model>', "the provider's name for the model")
    .option(
      '--price <price...>',
      'USD, as [SIZE:][UNIT=]AMOUNT: 0.04, 2k:0.08 or megapixel=0.03 (default unit: image). ' +
        "Without it, an OpenAI or Gemini model is metered at the price book's rates",
    )
    .action(run('setTarget'));
  forOne('remove-target', 'stop offering a model')
    .requiredOption('--model <model>', 'the model')
    .action(run('removeTarget'));
  provider
    .command('catalog')
    .description('show the contract that each adapter keeps, and whether it is ready')
    .action(run('showCatalog'));
}
