import type { BatchCommand, ClaimStatus, ReceiptInput } from '@hubu/contracts/hubu';
import { failureColumns, receiptOf, type Attempt } from './attempt';
import { retry } from './retry';
import type { Next, Steps } from './steps';

/** After this, the next sweep starts again from the stored attempt. Nothing is ever dropped. */
const FINALIZE_PATIENCE_MS = 10_000;

/** The columns of an attempt whose hold Hubu shows as ended, if it does. */
export function endedAs(status: ClaimStatus): Partial<Attempt> | undefined {
  if (status === 'claimed') return undefined;
  const completedAt = new Date();
  return { status: status === 'settled' ? 'succeeded' : 'released', owed: null, completedAt };
}

/** Tells Hubu what it is owed. Hubu's first outcome wins, so the attempt follows its answer. */
export async function finalize(steps: Steps, attempt: Attempt): Next {
  const { journal, courier, logger, stopping, requestId } = steps;
  const command = commandFor(attempt);
  const answer = await retry(() => courier(command, requestId), {
    forMs: FINALIZE_PATIENCE_MS,
    signal: stopping,
  });
  if (answer.outcome === 'finalized') {
    return journal.advance(attempt, endedAs(answer.status) ?? { owed: null });
  }

  const code = answer.outcome === 'failed' ? answer.error_code : answer.outcome;
  logger.error({ requestId, id: attempt.id, owed: attempt.owed, code }, 'Hubu refused');
  if (attempt.owed === 'report') return journal.advance(attempt, { owed: null });
  const message = `Hubu refused to ${attempt.owed} the claim (${code}). A person must reconcile it.`;
  return journal.advance(attempt, {
    status: 'reconciliation_required',
    owed: 'report',
    ...failureColumns({ code: 'finalization_refused', message }),
  });
}

function commandFor(attempt: Attempt): BatchCommand {
  const claim_id = String(attempt.claimId);
  if (attempt.owed === 'release') return { op: 'release', claim_id };
  const receipt = receiptOf(attempt);
  return attempt.owed === 'report'
    ? { op: 'report', claim_id, reason: String(attempt.failureCode), receipt }
    : { op: 'settle', claim_id, receipt: receipt as ReceiptInput };
}
