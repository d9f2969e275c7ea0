import { showMoney, type AuthorizationRecord } from '@hubu/contracts/hubu';
import { canonicalJson } from '@hubu/json';
import { toExact } from '@hubu/money';
import type { Documents } from '../../books/documents';
import { present } from '../../books/present';
import { budgetIdOf } from '../../budgets/funds';
import { receiptTotals } from '../../claims/views';
import type { Authorization, Posting } from '../../generated';
import { costOf } from '../../ledger/post';
import { claimStatus, decisionOf, holdStatus, VOID_REASON, wasVoided } from '../../spend/states';
import { rulingOf } from '../../spend/terms';
import { referenceTo, trustedParties } from '../redaction';

/** History leaves out what was denied, which includes every revision but an operation's last. */
export type Undenied = Authorization & { state: Exclude<Authorization['state'], 'denied'> };

export function isUndenied(authorization: Authorization): authorization is Undenied {
  return authorization.state !== 'denied';
}

/** `chain` is its settlement followed by any corrections; empty if it has not settled. */
export function recordView(
  documents: Documents,
  authorization: Undenied,
  chain: readonly Posting[],
): AuthorizationRecord {
  const { id, amountUnits, currency, claimId } = authorization;
  const [settlement] = chain;
  return {
    id,
    authorization_id: id,
    decision_id: id,
    created_at: authorization.createdAt.toISOString(),
    revision: authorization.revision,
    agent_id: authorization.agentId,
    account_id: authorization.accountId,
    decision: decisionOf(authorization),
    policy_decision: rulingOf(documents, authorization).evaluation.effect,
    status: authorization.state,
    release_reason: releaseReasonOf(authorization),
    ...showMoney({ authorized_max: amountUnits }, currency),
    currency,
    ...trustedParties(documents, authorization),
    ledger_transaction_ids: chain.map((posting) => posting.id),
    purpose_reference: referenceTo(authorization.reason),
    task_reference: referenceTo(authorization.taskId),
    raw_evidence_redacted: true,
    budget_hold: authorization.holdId ? holdView(authorization) : null,
    claim: claimId ? claimView(authorization) : null,
    // A mock payment has a posting, but no provider gave it a receipt.
    receipt: settlement && claimId ? receiptView(documents, authorization, settlement) : null,
  };
}

export function releaseReasonOf(authorization: Authorization): string | null {
  return wasVoided(authorization) ? VOID_REASON : null;
}

function holdView(authorization: Authorization): AuthorizationRecord['budget_hold'] {
  const { amountUnits, currency } = authorization;
  return {
    id: present(authorization.holdId),
    budget_id: budgetIdOf(present(authorization.balanceIds)),
    budget_version_id: present(authorization.budgetVersionId),
    ...showMoney({ amount: amountUnits }, currency),
    currency,
    status: holdStatus(authorization),
    expires_at: present(authorization.expiresAt).toISOString(),
  };
}

function claimView(authorization: Authorization): AuthorizationRecord['claim'] {
  const finalizedAt = authorization.finalizedAt?.toISOString() ?? null;
  return {
    id: present(authorization.claimId),
    status: claimStatus(authorization),
    claimed_at: present(authorization.claimedAt).toISOString(),
    expires_at: present(authorization.claimExpiresAt).toISOString(),
    finalized_at: finalizedAt,
    reconciliation_required: authorization.state === 'reconciliation_required',
    reconciled_at: authorization.reconciliationOutcome ? finalizedAt : null,
    reconciliation_outcome: authorization.reconciliationOutcome,
    lease_profile_reference: referenceTo(authorization.leaseProfile),
    reconciliation_evidence_reference: referenceTo(authorization.evidence),
    provider_reference: referenceTo(authorization.providerReference),
  };
}

function receiptView(
  documents: Documents,
  authorization: Authorization,
  posting: Posting,
): AuthorizationRecord['receipt'] {
  const cost = toExact(costOf(posting));
  const prices = documents.get(present(posting.priceDocumentId));
  return {
    settlement_id: present(authorization.settlementId),
    ...receiptTotals(authorization, posting),
    actual_vendor_cost: cost,
    settlement_amount: cost,
    provider_actual_cost: posting.costBasis === 'provider_reported' ? cost : null,
    provider_request_reference: referenceTo(posting.providerRequestId),
    artifact_reference: referenceTo(posting.artifactReference),
    price_model_reference: referenceTo(canonicalJson(prices)),
  };
}
