import {
  showMoney,
  type Approval,
  type Attempt,
  type Hold,
  type ModelCalls,
} from '@hubu/contracts/hubu';
import type { Documents } from '../books/documents';
import { present } from '../books/present';
import { remainingUnits, type Funds } from '../budgets/funds';
import type { Authorization } from '../generated';
import { approvalTermsOf, approvedTerms, asksForCalls } from './model-approvals';
import { holdStatus } from './states';
import { rulingOf, scopeOf } from './terms';

type TermsView = Omit<Attempt['request'], 'category' | 'task_id'>;

export function termsView(documents: Documents, authorization: Authorization): TermsView {
  return {
    account_id: authorization.accountId,
    ...showMoney({ amount: authorization.amountUnits }, authorization.currency),
    currency: authorization.currency,
    merchant: authorization.merchant,
    execution_scope: scopeOf(documents, authorization),
    lease_profile: authorization.leaseProfile,
    reason: authorization.reason,
  };
}

export function holdView(authorization: Authorization, funds: Funds): Hold {
  return {
    hold_id: present(authorization.holdId),
    budget_id: funds.budget.id,
    status: holdStatus(authorization),
    ...showMoney(
      {
        amount: authorization.amountUnits,
        consumed_amount: funds.balance.consumedUnits,
        frozen_amount: funds.balance.frozenUnits,
        remaining_amount: remainingUnits(funds),
      },
      authorization.currency,
    ),
  };
}

/** `approved` is the limit of an approval of model calls. */
export function approvalView(
  documents: Documents,
  authorization: Authorization,
  approved: Funds | undefined,
): Approval | null {
  if (!authorization.approvalStatus) return null;
  const { summary, reasons } = rulingOf(documents, authorization).evaluation;
  return {
    approval_request_id: authorization.id,
    status: authorization.approvalStatus,
    expires_at: present(authorization.approvalExpiresAt).toISOString(),
    model_calls: asksForCalls(documents, authorization)
      ? modelCallsView(authorization, approved)
      : undefined,
    review: {
      operation_key: authorization.operationKey,
      agent_id: authorization.agentId,
      ...termsView(documents, authorization),
      policy_summary: summary,
      policy_reasons: reasons,
    },
  };
}

function modelCallsView(request: Authorization, approved: Funds | undefined): ModelCalls {
  const { amountUnits, seconds } = approved ? approvedTerms(approved) : approvalTermsOf(request);
  const amounts = {
    amount: amountUnits,
    consumed_amount: approved?.balance.consumedUnits ?? 0n,
    frozen_amount: approved?.balance.frozenUnits ?? 0n,
    remaining_amount: approved ? remainingUnits(approved) : amountUnits,
  };
  return {
    ...showMoney(amounts, request.currency),
    duration_seconds: seconds,
    in_force: request.state === 'authorized',
    ends_at: request.expiresAt?.toISOString() ?? null,
    ended_by: approved?.budget.revokedBy ?? null,
  };
}
