import type { SpendRequest } from '@hubu/contracts/hubu';
import type { Documents } from '../../books/documents';
import { budgetIdOf } from '../../budgets/funds';
import type { Authorization } from '../../generated';
import { isApprovalOfCalls } from '../../spend/states';
import { obstacleOf, rulingOf } from '../../spend/terms';
import { termsView } from '../../spend/views';

export function requestView(documents: Documents, row: Authorization): SpendRequest {
  const { summary, decisiveConditions } = rulingOf(documents, row).evaluation;
  return {
    decision_id: row.id,
    created_at: row.createdAt.toISOString(),
    agent_id: row.agentId,
    status: row.state,
    ...termsView(documents, row),
    policy_decision: { summary, decisive_conditions: decisiveConditions },
    denial: row.state === 'denied' ? denialOf(documents, row) : null,
    approves_calls: isApprovalOfCalls(row) || undefined,
    budget_id: row.balanceIds && budgetIdOf(row.balanceIds),
    claim_id: row.claimId,
    transaction_id: row.postingId,
  };
}

function denialOf(documents: Documents, row: Authorization): SpendRequest['denial'] {
  if (row.approvalStatus === 'denied') {
    return { by: 'person', rule_ids: [], message: 'a person denied this request' };
  }
  const obstacle = obstacleOf(documents, row);
  if (obstacle) {
    const by = row.denialReason === 'budget_unavailable' ? 'freeze' : 'budget';
    return { by, rule_ids: [], message: obstacle.message };
  }
  const { summary, decisiveRuleIds } = rulingOf(documents, row).evaluation;
  return { by: 'policy', rule_ids: decisiveRuleIds, message: summary };
}
