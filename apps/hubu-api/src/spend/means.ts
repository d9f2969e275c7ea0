import { showMoney, type LimitReached } from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import type { Books } from '../books/books';
import { inFlightUnits, limitOf, remainingUnits, type Funds } from '../budgets/funds';
import { resetOf } from '../budgets/periods';
import { loadSpendableFunds } from '../budgets/store';
import { loadFreeze } from '../freezes/freeze-in-force';
import type { Agent, Authorization, Currency, DenialReason } from '../generated';

/** What an agent has to spend with, at one moment. */
export interface Means {
  agent: Agent;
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
  return { agent, funds, frozen, now: books.now };
}

export function findObstacle(
  means: Means,
  { amountUnits, currency }: Pick<Authorization, 'amountUnits' | 'currency'>,
): Obstacle | undefined {
  const { agent, funds, frozen, now } = means;
  if (frozen) return { reason: 'budget_unavailable', message: about(agent, frozen) };
  if (funds.length === 0) {
    const message = about(agent, `it has no active ${currency} budget; its owner can create one`);
    return { reason: 'no_available_budget', message };
  }
  // Of the limits that are short, the one that resets last is the one to wait for.
  const resetMs = ({ budget }: Funds): number => Number(resetOf(budget, now) ?? Number.MAX_VALUE);
  const [short] = funds
    .filter((each) => remainingUnits(each) < amountUnits)
    .sort((left, right) => resetMs(right) - resetMs(left));
  if (!short) return undefined;
  const limit = limitReached(means, short, amountUnits);
  return { reason: 'insufficient_budget', message: limit.message, limit };
}

/** Every refusal begins with whom it refuses, since one person may run many agents. */
export function about({ displayName }: Agent, text: string): string {
  return `agent ${displayName}: ${text}`;
}

/** Such as `0.11 of 20.00 usd left`. */
export function describeRemainder(funds: Funds): string {
  const [left, limit] = [remainingUnits(funds), limitOf(funds)].map((units) => formatUnits(units));
  return `${left} of ${limit} ${funds.budget.currency} left`;
}

export function describeUse(funds: Funds): string {
  const { consumedUnits, doubtUnits } = funds.balance;
  return (
    `${formatUnits(consumedUnits)} spent, ${formatUnits(inFlightUnits(funds))} held, ` +
    `${formatUnits(doubtUnits)} in doubt`
  );
}

function limitReached({ agent, now }: Means, funds: Funds, wantedUnits: bigint): LimitReached {
  const { id, poolName, currency } = funds.budget;
  const { consumedUnits, frozenUnits, doubtUnits, doubtClaimId } = funds.balance;
  const resetsAt = resetOf(funds.budget, now)?.toISOString() ?? null;
  const amounts = {
    amount_limit: limitOf(funds),
    consumed_amount: consumedUnits,
    frozen_amount: frozenUnits,
    in_doubt_amount: doubtUnits,
    remaining_amount: remainingUnits(funds),
  };
  const lackingUnits = wantedUnits - remainingUnits(funds) - inFlightUnits(funds);
  const isDoubtTheCause = lackingUnits > 0n && lackingUnits <= doubtUnits;
  const doubtPath = doubtClaimId ? `/reconciliation/${doubtClaimId}` : '/reconciliation';
  return {
    kind: poolName ? 'pool' : 'budget',
    budget_id: id,
    pool_name: poolName,
    agent_name: agent.displayName,
    ...showMoney(amounts, currency),
    resets_at: resetsAt,
    link_path: isDoubtTheCause ? doubtPath : `/budgets/${id}`,
    message: about(
      agent,
      `${poolName ? `pool ${poolName}` : `budget ${id}`} has ${describeRemainder(funds)} and ` +
        `${resetsAt ? `resets at ${resetsAt}` : 'does not reset'} (${describeUse(funds)}); ` +
        `its owner can ${isDoubtTheCause ? 'reconcile what is in doubt' : 'top it up'}`,
    ),
  };
}
