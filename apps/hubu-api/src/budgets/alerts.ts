import { toMoney } from '@hubu/money';
import type { Books } from '../books/books';
import { tables } from '../generated';
import { notify, type LimitData } from '../notifications/notify';
import { isApprovalLimit, limitOf, remainingUnits, type Funds } from './funds';
import { MINUTE_MS, resetOf } from './periods';

const THRESHOLD_PERCENTS = [50n, 80n, 100n];

/** Holds do not count: most end well below their maximum, and would raise false alarms. */
export function alertOnThresholds(books: Books, funds: Funds, chargedUnits: bigint): void {
  if (!books.owner.webhookIds || isApprovalLimit(funds.budget.id)) return;
  const after = funds.balance.consumedUnits;
  for (const percent of THRESHOLD_PERCENTS) {
    const threshold = limitOf(funds) * percent;
    if ((after - chargedUnits) * 100n < threshold && threshold <= after * 100n) {
      const data = { ...limitData(funds), percent: Number(percent) };
      notify(books, { type: 'budget.threshold', data });
    }
  }
}

/** A limit usually starts refusing just short of 100%. This says so once, until the limit changes. */
export function alertOnRefusal(books: Books, funds: Funds): void {
  const refusedAtUnits = limitOf(funds);
  if (!books.owner.webhookIds || funds.balance.refusedAtUnits === refusedAtUnits) return;
  books.update(tables.balance, funds.balance, { refusedAtUnits });
  notify(books, { type: 'budget.refused', data: limitData(funds) });
}

function limitData(funds: Funds): LimitData {
  const { budget, balance } = funds;
  return {
    budget_id: budget.id,
    agent_id: budget.agentId,
    pool_name: budget.poolName,
    amount_limit: toMoney(limitOf(funds), budget.currency),
    consumed_amount: toMoney(balance.consumedUnits, budget.currency),
    remaining_amount: toMoney(remainingUnits(funds), budget.currency),
    resets_at: resetOf(budget, new Date(balance.period * MINUTE_MS))?.toISOString() ?? null,
  };
}
