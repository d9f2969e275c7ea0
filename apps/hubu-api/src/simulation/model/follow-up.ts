import { decisionOf, isInDoubt, roundUp, type Attempt } from './attempt';
import type { Model } from './model';
import { DAY_MS, type FollowUpStep } from './steps';

/** The steps that name an attempt. */
export function followUp(model: Model, step: FollowUpStep): string {
  const attempt = model.attempts[step.attempt] as Attempt;
  switch (step.kind) {
    case 'approve':
    case 'decline':
      return resolve(model, attempt, step.kind);
    case 'void':
      if (model.isIn(attempt, 'held')) model.end(attempt, null);
      return attempt.state === 'released' && !attempt.claimedBy
        ? 'ok'
        : 'authorization_not_voidable';
    case 'look-up':
      return refuseToken(model, attempt) ?? 'ok';
    case 'claim':
      return claim(model, attempt);
    case 'finalize':
    case 'finalize-late':
      return finalize(model, attempt, step.nanos, step.kind === 'finalize-late');
    case 'report':
      return report(attempt, step.nanos);
    case 'finalize-call':
    case 'report-call':
      return endCall(model, attempt, step.nanos, step.kind === 'report-call');
    case 'reconcile':
      return reconcile(model, attempt, step.nanos);
    case 'correct':
      return correct(model, attempt, step.key, step.nanos);
  }
}

function resolve(model: Model, attempt: Attempt, verdict: 'approve' | 'decline'): string {
  if (attempt.verdict) {
    if (attempt.verdict !== verdict) return 'approval_already_resolved';
    return decisionOf(attempt, model.nowMs);
  }
  if (!model.isIn(attempt, 'pending')) return 'approval_expired';
  const obstacle = verdict === 'approve' && model.limits.obstacle(attempt.agent, attempt.units);
  if (obstacle) return obstacle === 'frozen' ? 'spending_frozen' : 'approval_budget_insufficient';

  attempt.verdict = verdict;
  if (verdict === 'approve') model.hold(attempt, DAY_MS);
  else attempt.state = 'denied';
  return decisionOf(attempt, model.nowMs);
}

function refuseToken(model: Model, attempt: Attempt): string | undefined {
  if (attempt.state !== 'held') return 'spend_auth_token_unusable';
  if (!model.isIn(attempt, 'held')) return 'spend_auth_token_expired';
  return model.limits.isFrozen(attempt.agent) ? 'spending_frozen' : undefined;
}

function claim(model: Model, attempt: Attempt): string {
  if (attempt.claimedBy === 'owner') return 'ok';
  const refusal = refuseToken(model, attempt);
  if (!refusal) model.claim(attempt, 'owner');
  return refusal ?? 'ok';
}

function finalize(model: Model, attempt: Attempt, nanos: bigint | null, late: boolean): string {
  if (attempt.state !== 'claimed') return repeat(attempt, nanos, `claim_${attempt.state}`);
  if (!late && !model.isIn(attempt, 'claimed')) return 'claim_expired';
  if (roundUp(nanos ?? 0n) > attempt.units) return 'cost_exceeds_authorization';
  model.end(attempt, nanos);
  return 'ok';
}

function report(attempt: Attempt, nanos: bigint | null): string {
  if (attempt.state !== 'claimed') return `claim_${attempt.state}`;
  attempt.reported = true;
  if (roundUp(nanos ?? 0n) > attempt.frozen) attempt.frozen = roundUp(nanos ?? 0n);
  return 'ok';
}

/** On the batch route the first outcome wins, and a later one is told how the claim stands. */
function endCall(model: Model, attempt: Attempt, nanos: bigint | null, reports: boolean): string {
  if (attempt.claimedBy !== 'executor') return 'claim_not_found';
  if (attempt.state !== 'claimed') return attempt.state;
  const answer = reports ? report(attempt, nanos) : finalize(model, attempt, nanos, true);
  return answer === 'ok' ? attempt.state : answer;
}

function reconcile(model: Model, attempt: Attempt, nanos: bigint | null): string {
  if (attempt.reconciled) return repeat(attempt, nanos, 'reconciliation_conflict');
  if (!isInDoubt(attempt, model.nowMs)) return 'reconciliation_not_required';
  attempt.reconciled = true;
  model.end(attempt, nanos);
  return 'ok';
}

function repeat(attempt: Attempt, nanos: bigint | null, ifOpposite: string): string {
  if ((nanos === null) !== (attempt.state === 'released')) return ifOpposite;
  return nanos === null || nanos === attempt.receipt ? 'ok' : 'receipt_conflict';
}

function correct(model: Model, attempt: Attempt, key: string, nanos: bigint): string {
  if (attempt.isMock) return 'invalid_request';
  const earlier = attempt.corrections.get(key);
  if (earlier !== undefined) return earlier === nanos ? 'ok' : 'correction_conflict';
  attempt.corrections.set(key, nanos);
  model.bill(attempt, nanos);
  return 'ok';
}
