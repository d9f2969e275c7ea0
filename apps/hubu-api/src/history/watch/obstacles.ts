import { splitIds } from '../../books/id-lists';
import { remainingUnits } from '../../budgets/funds';
import { readPresentFunds } from '../../budgets/store';
import { describeFreeze } from '../../freezes/freeze-in-force';
import type { Currency } from '../../generated';
import type { Snapshot } from '../../hubu';
import { readOwner } from '../../owners/store';
import { MAX_POSITION } from '../../paging';
import { readPools } from '../../pools/store';
import type { WatchedAgent } from './store';

/** Gives a test of whether a freeze or a spent pool stops an agent, whatever its own budget has. */
export async function readObstacles(
  { reader, now }: Snapshot,
  ownerId: string,
  currency: Currency,
): Promise<(agent: WatchedAgent) => boolean> {
  const [owner, pools] = await Promise.all([
    readOwner(reader, ownerId),
    readPools(reader, ownerId, MAX_POSITION, Number.MAX_SAFE_INTEGER),
  ]);
  const funds = await readPresentFunds(reader, ownerId, pools, now);
  const fundsById = new Map(funds.map((each) => [each.budget.id, each]));

  return (agent) => {
    const above = splitIds(agent.poolIds)
      .flatMap((id) => [id, ...splitIds(fundsById.get(id)?.budget.ancestorIds ?? null)])
      .flatMap((id) => fundsById.get(id) ?? []);
    const poolsAbove = above.map(({ budget }) => budget);
    return (
      describeFreeze(owner, agent, poolsAbove) !== undefined ||
      above.some((each) => each.budget.currency === currency && remainingUnits(each) <= 0n)
    );
  };
}
