import { showMoney, type BudgetCoverage } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Funds } from '../../budgets/funds';
import { readLedgerTotals } from '../../rollups/ledger-totals';

/** Sets the budget's balance beside the sum of its postings, which is reached without it. */
export async function readCoverage(
  reader: Reader,
  { budget, balance }: Funds,
): Promise<BudgetCoverage> {
  const { tally } = await readLedgerTotals(reader, { column: 'budgetId', id: budget.id });
  const recorded = tally.entries().find(([[measure]]) => measure === 'charge')?.[1].amount ?? 0n;
  return {
    budget_id: budget.id,
    agent_id: budget.agentId,
    currency: budget.currency,
    ...showMoney(
      {
        consumed_amount: balance.consumedUnits,
        recorded_budget_charges: recorded,
        unaccounted_consumption: balance.consumedUnits - recorded,
      },
      budget.currency,
    ),
    pending_hold_count: balance.openHolds,
    // Every posting, a mock payment's too, is stored with its budget and its charge.
    owner_transactions_without_budget_context: 0,
    historical_wallet_reconciliation_complete: true,
  };
}
