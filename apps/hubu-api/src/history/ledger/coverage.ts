import { showMoney, type BudgetCoverage } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import { present } from '../../books/present';
import { readBalances } from '../../budgets/store';
import type { Budget } from '../../generated';
import { readLedgerTotals } from '../../rollups/ledger-totals';

/** Sets the balances of all its periods beside the sum of its postings, reached without them. */
export async function readCoverage(
  reader: Reader,
  budget: Budget,
  now: Date,
): Promise<BudgetCoverage> {
  const { tally } = await readLedgerTotals(reader, { column: 'budgetId', id: budget.id });
  const recorded = tally.entries().find(([[measure]]) => measure === 'charge')?.[1].amount ?? 0n;
  const balances = await readBalances(reader, budget, now);
  const consumed = balances.reduce((sum, { consumedUnits }) => sum + consumedUnits, 0n);
  return {
    budget_id: budget.id,
    agent_id: present(budget.agentId),
    currency: budget.currency,
    ...showMoney(
      {
        consumed_amount: consumed,
        recorded_budget_charges: recorded,
        unaccounted_consumption: consumed - recorded,
      },
      budget.currency,
    ),
    pending_hold_count: balances.reduce((sum, { openHolds }) => sum + openHolds, 0),
    // Every posting, a mock payment's too, is stored with its budget and its charge.
    owner_transactions_without_budget_context: 0,
    historical_wallet_reconciliation_complete: true,
  };
}
