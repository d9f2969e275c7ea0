import { MAX_UNITS } from '@hubu/money';
import { splitIds } from '../../books/id-lists';
import { remainingUnits } from '../../budgets/funds';
import { readPresentFunds } from '../../budgets/store';
import { describeFreeze } from '../../freezes/freeze-in-force';
import { tables, type Currency } from '../../generated';
import type { Snapshot } from '../../hubu';
import { readPools } from '../../pools/store';
import { readById } from '../rows-by-id';
import type { WatchedAgent } from './store';

/** Gives a test of whether a freeze or a spent pool stops an agent, whatever its own budget has. */
export async function readObstacles(
  { reader, now }: Snapshot,
  ownerId: string,
  currency: Currency,
): Promise<(agent: WatchedAgent) => boolean> {
  const [owners, pools] = await Promise.all([
    readById(reader, tables.owner, [ownerId]),
    readPools(reader, ownerId, MAX_UNITS, Number.MAX_SAFE_INTEGER),
  ]);
  const funds = await readPresentFunds(reader, ownerId, pools, now);
  const fundsById = new Map(funds.map((each) => [each.budget.id, each]));

  return (agent) => {
    const above = splitIds(agent.poolIds)
      .flatMap((id) => [id, ...splitIds(fundsById.get(id)?.budget.ancestorIds ?? null)])
      .flatMap((id) => fundsById.get(id) ?? []);
    const poolsAbove = above.map(({ budget }) => budget);
    return (
      describeFreeze(owners(ownerId), agent, poolsAbove) !== undefined ||
      above.some((each) => each.budget.currency === currency && remainingUnits(each) <= 0n)
    );
  };
}
