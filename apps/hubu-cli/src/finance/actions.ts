import { pipeline } from 'node:stream/promises';
import type { HubuInput, RangeInput, SpendTotal, Verification } from '@hubu/contracts/hubu';
import { exportParts } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { exitCodes } from '../frame/cli-error';
import { streamToNewFile } from '../frame/new-file';
import { hubuOf } from '../frame/services';
import { toned } from '../terminal/cell';
import { money } from '../terminal/money';
import { withProgress } from '../terminal/progress';
import { describeRange, typedRange } from './typed-range';

interface ExportOptions extends RangeInput, Partial<HubuInput<'exportLedger'>> {
  output?: string;
  force?: boolean;
}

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
    cli.out.line(`${label}: ${money(cli, total.amount)}`);
  }
}

export async function exportLedger(cli: Cli, options: ExportOptions): Promise<void> {
  const { output, force } = options;
  const wantsLines = cli.globals.json || /\.(jsonl|ndjson)$/i.test(output ?? '');
  const format = options.format ?? (wantsLines ? 'jsonl' : 'csv');
  const query = { format, class: options.class, ...typedRange(options) };
  const hubu = hubuOf(cli);
  let rows = 0;

  async function* parts(show: (share: number) => void): AsyncGenerator<string> {
    for await (const part of exportParts(hubu, query)) {
      rows += part.rows;
      show(part.progress);
      yield part.text;
    }
  }

  if (output === undefined && process.stdout.isTTY) {
    for await (const text of parts(() => undefined)) cli.out.text(text.replaceAll('\r\n', '\n'));
    return;
  }
  await withProgress('Exporting', (show) =>
    output === undefined
      ? pipeline(parts(show), process.stdout, { end: false })
      : streamToNewFile(output, parts(show), force),
  );
  if (output !== undefined) cli.out.note(`Wrote ${rows} postings to ${output}.`);
}

export async function verifyLedger(cli: Cli, { head }: { head?: string }): Promise<void> {
  const hubu = hubuOf(cli);
  const { progress, next_cursor, ...result } = await withProgress('Verifying', async (show) => {
    let step: Verification | undefined;
    do {
      step = await hubu.verifyLedger({ head, cursor: step?.next_cursor ?? undefined });
      show(step.progress);
    } while (step.next_cursor);
    return step;
  });
  if (result.fault) process.exitCode = exitCodes.failed;
  cli.out.result(result, () => {
    if (result.fault)
      return cli.out.line(toned('bad', `The ledger is broken: ${result.fault.message}.`));
    cli.out.line(toned('good', 'The ledger is intact.'));
    cli.out.fields({ Postings: result.postings, Balances: result.balances, Head: result.head });
    cli.out.note('Keep the head elsewhere, and check it later with --head.');
  });
}
