import type { HubuInput, SpendTotal } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { hubuOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { hasEstimates } from '../terminal/estimates';
import { money } from '../terminal/money';
import { describeRange, typedRange } from './typed-range';

export async function report(cli: Cli, options: HubuInput<'reportSpend'>): Promise<void> {
  const { by, daily } = options;
  const answer = await hubuOf(cli).reportSpend({ by, daily, ...typedRange(options) });
  cli.out.result(answer, () => {
    cli.out.line(`Spend by ${by}, ${describeRange(answer.range)}`);
    cli.out.table(
      answer.rows,
      {
        ...(daily && by !== 'day' && { DAY: (row) => row.date }),
        [by.toUpperCase()]: (row) => row.name ?? toned('dim', `no ${by}`),
        CLASS: (row) => (row.class === 'real' ? row.class : toned('dim', row.class)),
        AMOUNT: (row) => money(cli, row.amount),
        ...(answer.rows.some(hasEstimates) && {
          ESTIMATED: (row) => money(cli, row.estimated_amount),
        }),
        PURCHASES: (row) => row.purchases,
        'TOKENS IN': (row) => row.tokens.input_tokens,
        'TOKENS OUT': (row) => row.tokens.output_tokens,
      },
      'Nothing was spent.',
    );
    printTotals(cli, answer.totals);
  });
}

export function printTotals(cli: Cli, totals: readonly SpendTotal[]): void {
  if (totals.length > 0) cli.out.line();
  for (const total of totals) {
    const label =
      total.class === 'real' ? 'Total' : `Apart, as ${total.class} spend that is not billed`;
    const estimated = hasEstimates(total)
      ? ` (estimates: ${money(cli, total.estimated_amount)})`
      : '';
    cli.out.line(`${label}: ${money(cli, total.amount)}${estimated}`);
  }
}
