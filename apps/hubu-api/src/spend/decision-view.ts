import type {
  Attempt,
  Decision,
  ExecutionScope,
  RetryGuidance,
  ScopeInput,
  ScopeInputs,
  ScopePartName,
} from '@hubu/contracts/hubu';
import { centsUp } from '@hubu/money';
import type { Books } from '../books/books';
import type { Documents } from '../books/documents';
import { fundsOf } from '../budgets/funds';
import type { Authorization } from '../generated';
import { approvedFundsOf } from './model-approvals';
import { asOf, decisionOf } from './states';
import { obstacleOf, rulingOf, scopeOf } from './terms';
import { approvalView, holdView, termsView } from './views';

const FINAL_DECISIONS = {
  allow: 'allowed',
  deny: 'denied',
  needs_approval: 'pending_approval',
} as const;

/** One revision's decision as it now stands, among all the `attempts` of its operation. */
export function decisionView(
  books: Books,
  stored: Authorization,
  attempts: readonly Authorization[],
  isReplay: boolean,
): Decision {
  const { documents, now } = books;
  const authorization = asOf(stored, now);
  const history = attempts.map((each) => asOf(each, now)).sort((a, b) => a.revision - b.revision);
  const [funds] = fundsOf(books, authorization.balanceIds);
  const scope = scopeOf(documents, authorization);
  const { evaluation } = rulingOf(documents, authorization);

  return {
    operation_key: authorization.operationKey,
    task_id: authorization.taskId,
    reason: authorization.reason,
    account_id: authorization.accountId,
    agent_id: authorization.agentId,
    decision_id: authorization.id,
    decision: decisionOf(authorization),
    reasons: reasonsOf(documents, authorization),
    limit_reached: obstacleOf(documents, authorization)?.limit,
    approval: approvalView(documents, authorization, approvedFundsOf(books, authorization)),
    auth_token_id: authorization.tokenId,
    execution_scope: scope,
    lease_profile: authorization.leaseProfile,
    authorization_expires_at: authorization.expiresAt?.toISOString() ?? null,
    budget_hold: funds ? holdView(authorization, funds) : null,
    revision: authorization.revision,
    idempotent_replay: isReplay,
    retry_guidance: retryGuidance(authorization.operationKey, history),
    policy_decision: {
      summary: evaluation.summary,
      decisive_conditions: evaluation.decisiveConditions,
    },
    scope_inputs: scopeInputs(authorization, scope),
    attempt_history: history.map((attempt) => attemptView(documents, attempt)),
    payment: null,
  };
}

function reasonsOf(documents: Documents, authorization: Authorization): string[] {
  const { approvalStatus } = authorization;
  const obstacle = obstacleOf(documents, authorization);
  // Clients compare this text, so the particulars go in `limit_reached`.
  if (obstacle?.limit) return ['budget does not have enough remaining balance'];
  if (obstacle) return [obstacle.message];
  const { reasons } = rulingOf(documents, authorization).evaluation;
  if (approvalStatus === 'denied') return [...reasons, 'a person denied this request'];
  return approvalStatus === 'expired' ? [...reasons, 'nobody approved this in time'] : reasons;
}

function retryGuidance(operationKey: string, history: readonly Authorization[]): RetryGuidance {
  return history.every((attempt) => decisionOf(attempt) === 'deny')
    ? {
        action: 'reuse_operation_key',
        operation_key: operationKey,
        message: 'Nothing was held. Send a corrected request under the same operation_key.',
      }
    : {
        action: 'replay_exactly',
        operation_key: operationKey,
        message: 'If a reply is lost, send the same request again. Do not change it.',
      };
}

function scopeInputs(authorization: Authorization, scope: ExecutionScope | null): ScopeInputs {
  const { merchant, category, currencyStated } = authorization;
  const input = (value: string | number | null | undefined, supplied = true): ScopeInput => {
    if (value === null || value === undefined) return { source: 'omitted', value: null };
    return { source: supplied ? 'supplied' : 'inferred', value };
  };
  const part = (name: ScopePartName): ScopeInput => input(scope?.[name].id, merchant === null);
  return {
    amount_minor: input(centsUp(authorization.amountUnits)),
    currency: input(authorization.currency, currencyStated),
    merchant: input(merchant),
    provider: part('provider'),
    executor: part('executor'),
    capability: part('capability'),
    billing_merchant: part('billing_merchant'),
    model: scope?.model ? input(scope.model) : undefined,
    image_size: scope?.image_size ? input(scope.image_size) : undefined,
    category: category ? input(category) : undefined,
  };
}

function attemptView(documents: Documents, attempt: Authorization): Attempt {
  return {
    revision: attempt.revision,
    request: {
      ...termsView(documents, attempt),
      category: attempt.category,
      task_id: attempt.taskId,
    },
    actor: attempt.actor,
    submitted_at: attempt.createdAt.toISOString(),
    decision_id: attempt.id,
    final_decision: FINAL_DECISIONS[decisionOf(attempt)],
    decided_at: decidedAt(attempt)?.toISOString() ?? null,
    reasons: reasonsOf(documents, attempt),
  };
}

function decidedAt(attempt: Authorization): Date | null {
  if (!attempt.approvalStatus) return attempt.createdAt;
  return attempt.approvalStatus === 'expired' ? attempt.approvalExpiresAt : attempt.resolvedAt;
}
