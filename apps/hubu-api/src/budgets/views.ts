import {
  showMoney,
  type Budget as BudgetView,
  type BudgetVersion as VersionView,
} from '@hubu/contracts/hubu';
import { fingerprint } from '../books/fingerprint';
import type { BudgetVersion, Currency } from '../generated';
import { budgetStatus, remainingUnits, type Funds } from './funds';

export function budgetView(funds: Funds, now: Date): BudgetView {
  const { budget, balance } = funds;
  return {
    budget_id: budget.id,
    agent_id: budget.agentId,
    current_version_id: budget.versionId,
    current_revision: budget.revision,
    currency: budget.currency,
    starting_at: budget.startingAt.toISOString(),
    ending_before: budget.endingBefore?.toISOString() ?? null,
    status: budgetStatus(funds, now),
    ...showMoney(
      {
        amount_limit: budget.limitUnits,
        consumed_amount: balance.consumedUnits,
        frozen_amount: balance.frozenUnits,
        remaining_amount: remainingUnits(funds),
      },
      budget.currency,
    ),
  };
}

export function versionView(version: BudgetVersion, currency: Currency): VersionView {
  const { budgetId, revision, limitUnits, reason, predecessorId } = version;
  return {
    version_id: version.id,
    revision,
    predecessor_version_id: predecessorId,
    predecessor_revision: predecessorId ? revision - 1 : null,
    ...showMoney({ amount_limit: limitUnits }, currency),
    effective_at: version.createdAt.toISOString(),
    actor: version.actor,
    source: predecessorId ? 'budget_update' : 'budget_create',
    reason,
    request_fingerprint: fingerprint({ budgetId, revision, limitUnits, reason }),
    created_at: version.createdAt.toISOString(),
  };
}
