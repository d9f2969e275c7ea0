import { Refusal } from '@hubu/contracts';
import type { ClaimStatus, ReceiptInput } from '@hubu/contracts/hubu';
import { failureColumns, receiptOf, type Attempt } from './attempt';
import type { Desk } from './desk';
import { retry } from './retry';
import type { Next, Steps } from './steps';

/** After this, the next sweep starts again from the stored attempt. Nothing is ever dropped. */
const FINALIZE_PATIENCE_MS = 10_000;

type Answer = Promise<{ status: ClaimStatus } | Refusal>;

/** The columns of an attempt whose hold Hubu shows as ended, if it does. */
export function endedAs(status: ClaimStatus): Partial<Attempt> | undefined {
  if (status === 'claimed') return undefined;
  const completedAt = new Date();
  return { status: status === 'settled' ? 'succeeded' : 'released', owed: null, completedAt };
}

/** Tells Hubu what it is owed. Hubu's first outcome wins, so the attempt follows its answer. */
export async function finalize({ journal, desk, logger, stopping }: Steps, attempt: Attempt): Next {
  const patiently = (ask: () => Answer): Answer =>
    retry(ask, { forMs: FINALIZE_PATIENCE_MS, signal: stopping });

  const answer = await patiently(() => tell(desk, attempt));
  if (!(answer instanceof Refusal)) {
    return journal.advance(attempt, endedAs(answer.status) ?? { owed: null });
  }

  const held = await patiently(() => desk('getClaim', { claim_id: String(attempt.claimId) }));
  const ended = held instanceof Refusal ? undefined : endedAs(held.status);
  if (ended) return journal.advance(attempt, ended);

  logger.error({ id: attempt.id, owed: attempt.owed, code: answer.code }, 'Hubu refused');
  if (attempt.owed === 'report') return journal.advance(attempt, { owed: null });
  const message = `Hubu refused to ${attempt.owed} the claim (${answer.code}). A person must reconcile it.`;
  return journal.advance(attempt, {
    status: 'reconciliation_required',
    owed: 'report',
    ...failureColumns({ code: 'finalization_refused', message }),
  });
}

function tell(desk: Desk, attempt: Attempt): Answer {
  const claim_id = String(attempt.claimId);
  const receipt = receiptOf(attempt);
  if (attempt.owed === 'report') {
    return desk('reportClaim', { claim_id, reason: String(attempt.failureCode), receipt });
  }
  if (attempt.owed === 'release') {
    return orLate(desk('release', { claim_id }), () => desk('releaseLate', { claim_id }));
  }
  const settlement = { claim_id, receipt: receipt as ReceiptInput };
  return orLate(desk('settle', settlement), () => desk('settleLate', settlement));
}

async function orLate(onTime: Answer, late: () => Answer): Answer {
  const answer = await onTime;
  return answer instanceof Refusal && answer.code === 'claim_expired' ? late() : answer;
}
