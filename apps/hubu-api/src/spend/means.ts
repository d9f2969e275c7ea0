import { showMoney, type LimitReached } from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import type { Books } from '../books/books';
import { limitOf, remainingUnits, type Funds } from '../budgets/funds';
import { resetOf } from '../budgets/periods';
import { loadSpendableFunds } from '../budgets/store';
import { loadFreeze } from '../freezes/freeze-in-force';
import type { Agent, Authorization, Currency, DenialReason } from '../generated';

/** What an agent has to spend with, at one moment. */
export interface Means {
  funds: Funds[];
  /** Why it may not spend at all, if it is frozen. */
  frozen: string | undefined;
  now: Date;
}

/** What stands in the way of a hold. It is stored with the denial. */
export interface Obstacle {
  reason: Exclude<DenialReason, 'policy'>;
  message: string;
  limit?: LimitReached;
}

export async function loadMeans(books: Books, agent: Agent, currency: Currency): Promise<Means> {
  const [funds, frozen] = await Promise.all([
    loadSpendableFunds(books, agent, currency),
    loadFreeze(books, agent.id),
  ]);
  return { funds, frozen, now: books.now };
}

export function findObstacle(
  { funds, frozen, now }: Means,
  { amountUnits, currency }: Pick<Authorization, 'amountUnits' | 'currency'>,
): Obstacle | undefined {
  if (frozen) return { reason: 'budget_unavailable', message: frozen };
  if (funds.length === 0) {
    const message = `the agent has no active ${currency} budget; its owner can create one`;
    return { reason: 'no_available_budget', message };
  }
  // Of the limits that are short, the one that resets last is the one to wait for.
  const resetMs = ({ budget }: Funds): number => Number(resetOf(budget, now) ?? Number.MAX_VALUE);
  const [short] = funds
    .filter((each) => remainingUnits(each) < amountUnits)
    .sort((left, right) => resetMs(right) - resetMs(left));
  if (!short) return undefined;
  const limit = limitReached(short, now);
  return { reason: 'insufficient_budget', message: limit.message, limit };
}

function limitReached(funds: Funds, now: Date): LimitReached {
  const { id, poolName, currency } = funds.budget;
  const remaining = remainingUnits(funds);
  const resetsAt = resetOf(funds.budget, now)?.toISOString() ?? null;
  const amounts = {
    amount_limit: limitOf(funds),
    frozen_amount: funds.balance.frozenUnits,
    remaining_amount: remaining,
  };
  return {
    kind: poolName ? 'pool' : 'budget',
    budget_id: id,
    pool_name: poolName,
    ...showMoney(amounts, currency),
    resets_at: resetsAt,
    message:
      `${poolName ? `pool ${poolName}` : `budget ${id}`} has ${formatUnits(remaining)} of ` +
      `${formatUnits(amounts.amount_limit)} ${currency} left and ` +
      `${resetsAt ? `resets at ${resetsAt}` : 'does not reset'}; its owner can top it up`,
  };
}
