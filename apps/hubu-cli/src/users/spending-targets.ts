import type { SpendingTarget } from '@hubu/contracts/hubu';
import { allPages } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import type { WindowOptions } from '../frame/options';
import { typedAmount } from '../input/typed-amount';
import { typedWindow } from '../input/typed-time';
import { hubuOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { allowance, money } from '../terminal/money';
import { status } from '../terminal/status';
import { time } from '../terminal/time';

export async function setTarget(
  cli: Cli,
  options: WindowOptions & { amount: string },
): Promise<void> {
  const amount = typedAmount(options.amount, '--amount');
  const answer = await hubuOf(cli).setSpendingTarget({ amount, ...typedWindow(options) });
  cli.out.result(answer, () => printTargets(cli, [answer.target]));
}

export async function showTargets(cli: Cli, { all }: { all?: boolean }): Promise<void> {
  const hubu = hubuOf(cli);
  const list = await allPages(hubu.listSpendingTargets, 'targets', { all });
  cli.out.result(list, () => printTargets(cli, list.targets));
}

export async function revokeTarget(cli: Cli, { targetId }: { targetId: string }): Promise<void> {
  const answer = await hubuOf(cli).revokeSpendingTarget({ target_id: targetId });
  cli.out.result(answer, () => printTargets(cli, [answer.target]));
}

function printTargets(cli: Cli, targets: SpendingTarget[]): void {
  cli.out.table(
    targets,
    {
      TARGET: (target) => target.target_id,
      STATUS: (target) => status(target.status),
      AMOUNT: (target) => allowance(cli, target.target_amount),
      ALLOCATED: (target) => money(cli, target.allocated_amount),
      'OVER BY': (target) =>
        target.is_exceeded ? toned('warn', money(cli, target.exceeded_by)) : null,
      FROM: (target) => time(target.starting_at),
      UNTIL: (target) => time(target.ending_before),
    },
    'No spending targets. Set one with: hubu user spending-target set --amount 100',
  );
}
