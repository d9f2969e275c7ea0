import type { Cli } from '../frame/cli';
import { usageError } from '../frame/cli-error';
import { typedAmount } from '../input/typed-amount';
import { hubOf } from '../services/clients';

interface Options {
  freeErrors?: boolean;
  remove?: boolean;
}

export async function priceTool(
  cli: Cli,
  { freeErrors, remove }: Options,
  tool?: string,
  typed?: string,
): Promise<void> {
  if (tool === undefined && !freeErrors && !remove) return listToolPrices(cli);
  if (tool === undefined || (typed === undefined) !== Boolean(remove)) {
    throw usageError(
      'Give a tool, and either its price or --remove.',
      'For example: hubu tool price search__query 0.01',
    );
  }
  if (typed === undefined) {
    const removed = await hubOf(cli).removeToolPrice({ tool });
    return cli.out.result(removed, () => cli.out.line(`${removed.tool} is free again.`));
  }
  const amount = typedAmount(typed, 'The price');
  const price = await hubOf(cli).setToolPrice({ tool, amount, free_errors: freeErrors });
  cli.out.result(price, () =>
    cli.out.line(
      `${price.tool} now costs ${price.amount} USD a call from the calling agent's budget, ` +
        `and errors are ${price.free_errors ? 'free' : 'charged too'}.`,
    ),
  );
}

async function listToolPrices(cli: Cli): Promise<void> {
  const answer = await hubOf(cli).listToolPrices({});
  cli.out.result(answer, () =>
    cli.out.table(
      answer.prices,
      {
        TOOL: (row) => row.tool,
        'USD A CALL': (row) => row.amount,
        ERRORS: (row) => (row.free_errors ? 'free' : 'charged'),
      },
      'No tool has a price.',
    ),
  );
}
