import {
  showMoney,
  type BudgetEvidence,
  type Covered,
  type GovernanceRecord,
  type PolicyEvidence,
} from '@hubu/contracts/hubu';
import { toMoney } from '@hubu/money';
import type { Documents } from '../../books/documents';
import { OUTCOME_BITS, type Outcome } from '../../books/outcomes';
import { present } from '../../books/present';
import { readById } from '../../books/rows-by-id';
import { tables, type Authorization, type BudgetVersion, type Transition } from '../../generated';
import type { Snapshot } from '../../hubu';
import { VOID_REASON, wasVoided } from '../../spend/states';
import { rulingOf, scopeOf } from '../../spend/terms';
import { categoryOf, recordIdOf, type Fact } from './facts';

type Source = GovernanceRecord['source'];

/** Who usually decides each outcome. `sourceOf` has the exceptions. */
export const USUAL_SOURCES: Record<Outcome, Source> = {
  policy_allow: 'policy_engine',
  policy_deny: 'policy_engine',
  policy_needs_approval: 'policy_engine',
  automatic_allow: 'automated_admission',
  automatic_deny: 'automated_admission',
  admission_failed: 'automated_admission',
  escalated: 'human_approval',
  escalation_expired: 'human_approval',
  human_approved: 'human_approval',
  human_declined: 'human_approval',
  authorized: 'automated_admission',
  authorization_released: 'automated_admission',
  execution_started: 'executor',
  execution_failed: 'executor',
  execution_settled: 'executor',
  execution_released: 'executor',
  reconciliation_required: 'reconciliation',
  reconciliation_resolved: 'reconciliation',
};

const NOT_APPLICABLE = { coverage: 'unavailable', reason: 'not_applicable' } as const;

function known<Value>(value: Value): Covered<Value> {
  return { coverage: 'known', value };
}

export async function recordViews(
  { reader, documents }: Snapshot,
  facts: readonly Fact[],
): Promise<GovernanceRecord[]> {
  const authorizationIds = facts.map(({ transition }) => transition.authorizationId);
  const versionIds = facts.map(({ transition }) => transition.budgetVersionId);
  const [authorizations, versions] = await Promise.all([
    readById(reader, tables.authorization, authorizationIds),
    readById(reader, tables.budgetVersion, versionIds),
  ]);
  await documents.load(
    authorizationIds
      .map(authorizations)
      .flatMap((row) => [row.scopeDocumentId, row.rulingDocumentId]),
  );
  return facts.map((fact) => {
    const { authorizationId, budgetVersionId } = fact.transition;
    const version = budgetVersionId ? versions(budgetVersionId) : undefined;
    return recordView(documents, fact, authorizations(authorizationId), version);
  });
}

/** It reads of the authorization only what was final by this step, so a record never changes. */
function recordView(
  documents: Documents,
  fact: Fact,
  authorization: Authorization,
  version: BudgetVersion | undefined,
): GovernanceRecord {
  const { transition, outcome } = fact;
  const scope = scopeOf(documents, authorization);
  const releaseReason = wasVoided(authorization) ? VOID_REASON : 'expired';
  const resolution = authorization.postingId ? 'vendor_billed' : 'vendor_did_not_bill';
  return {
    record_id: recordIdOf(fact),
    agent_id: authorization.agentId,
    account_id: authorization.accountId,
    occurred_at: transition.occurredAt.toISOString(),
    recorded_at: transition.recordedAt.toISOString(),
    attempt_revision: authorization.revision,
    category: categoryOf(outcome),
    outcome,
    source: sourceOf(fact, authorization),
    authorization_release_reason: outcome === 'authorization_released' ? releaseReason : null,
    reconciliation_resolution: outcome === 'reconciliation_resolved' ? resolution : null,
    automatic_denial_reason: outcome === 'automatic_deny' ? transition.denialReason : null,
    requested_amount: known(toMoney(transition.amountUnits, transition.currency)),
    execution_scope: scope
      ? known({
          provider: scope.provider.id,
          executor: scope.executor.id,
          capability: scope.capability.id,
          billing_merchant: scope.billing_merchant.id,
        })
      : NOT_APPLICABLE,
    policy: known(policyEvidence(documents, authorization)),
    budget: version ? known(budgetEvidence(transition, version)) : NOT_APPLICABLE,
  };
}

function sourceOf({ transition, outcome }: Fact, authorization: Authorization): Source {
  if (transition.outcomes & OUTCOME_BITS.human_approved) return 'human_approval';
  if (transition.outcomes & OUTCOME_BITS.reconciliation_resolved) {
    return authorization.reconciliationOutcome ? 'reconciliation' : 'executor';
  }
  if (outcome === 'authorization_released' && wasVoided(authorization)) return 'executor';
  return USUAL_SOURCES[outcome];
}

function policyEvidence(documents: Documents, authorization: Authorization): PolicyEvidence {
  const { policyId, revision, payloadHash, evaluation } = rulingOf(documents, authorization);
  const { amountUnits, currency } = authorization;
  return {
    policy_id: policyId,
    revision,
    payload_hash: payloadHash,
    decisive_rule_ids: evaluation.decisiveRuleIds,
    amount_constraints: evaluation.amountConstraints.map(({ ruleId, comparison, units }) => ({
      rule_id: ruleId,
      comparison,
      ...showMoney({ configured: BigInt(units) }, currency),
      evaluated: known(toMoney(amountUnits, currency)),
    })),
  };
}

function budgetEvidence(transition: Transition, version: BudgetVersion): BudgetEvidence {
  const { currency } = transition;
  const limit = present(transition.limitUnits);
  const consumed = present(transition.consumedUnits);
  const frozen = present(transition.frozenUnits);
  return {
    budget_id: version.budgetId,
    budget_version_id: version.id,
    ...showMoney({ requested: transition.amountUnits }, currency),
    limit: known(toMoney(limit, currency)),
    available: known(toMoney(limit - consumed - frozen, currency)),
    consumed: known(toMoney(consumed, currency)),
    frozen: known(toMoney(frozen, currency)),
  };
}
