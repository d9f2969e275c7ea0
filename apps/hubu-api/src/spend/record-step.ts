import { isModelScope } from '@hubu/contracts/hubu';
import { toMoney } from '@hubu/money';
import type { Books } from '../books/books';
import { outcomeBits, type Outcome } from '../books/outcomes';
import { limitOf, type Funds } from '../budgets/funds';
import { tables, type Authorization } from '../generated';
import { notify } from '../notifications/notify';
import { scopeOf } from './terms';

export interface Step {
  outcomes: readonly Outcome[];
  changes?: Partial<Authorization>;
  /** When it fell due, for a step that happened by itself. */
  occurredAt?: Date;
  /** The budget that the step consulted, before its own hold. */
  consulted?: Funds;
}

/** Moves an authorization on and journals the step together, so that no step lacks its facts. */
export function recordStep(books: Books, authorization: Authorization, step: Step): void {
  const before = authorization.outcomes;
  const outcomes = outcomeBits(step.outcomes);
  books.update(tables.authorization, authorization, {
    ...step.changes,
    outcomes: before | outcomes,
  });
  books.insert(tables.transition, {
    ownerId: authorization.ownerId,
    sequence: books.nextSequence(),
    agentId: authorization.agentId,
    authorizationId: authorization.id,
    outcomes,
    earlierAttemptOutcomes: before,
    earlierOperationOutcomes: before | authorization.earlierRevisionOutcomes,
    operationStartedAt: authorization.operationStartedAt,
    occurredAt: step.occurredAt ?? books.now,
    recordedAt: books.now,
    amountUnits: authorization.amountUnits,
    currency: authorization.currency,
    denialReason: authorization.denialReason,
    hasScope: authorization.scopeDocumentId !== null,
    budgetVersionId: step.consulted?.budget.versionId ?? null,
    limitUnits: step.consulted ? limitOf(step.consulted) : null,
    consumedUnits: step.consulted?.balance.consumedUnits ?? null,
    frozenUnits: step.consulted?.balance.frozenUnits ?? null,
  });
  books.count(step.outcomes);
  if (books.owner.webhookIds) tellPeople(books, authorization, step.outcomes);
}

function tellPeople(books: Books, authorization: Authorization, outcomes: Step['outcomes']): void {
  const { id, agentId, amountUnits, currency, reason, approvalExpiresAt, claimId } = authorization;
  const amount = toMoney(amountUnits, currency);
  const data = { authorization_id: id, agent_id: agentId, amount, reason };
  if (outcomes.includes('escalated')) {
    const expires_at = approvalExpiresAt?.toISOString();
    const scope = scopeOf(books.documents, authorization);
    const model = isModelScope(scope) ? scope?.model : undefined;
    notify(books, { type: 'approval.waiting', data: { ...data, expires_at, model } });
  }
  if (outcomes.includes('reconciliation_required')) {
    notify(books, { type: 'claim.reconciliation_required', data: { ...data, claim_id: claimId } });
  }
}
