import type { Verification } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { exitCodes } from '../frame/cli-error';
import { hubuOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { withProgress } from '../terminal/progress';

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
