import { receiptCost, type ReceiptInput } from '@hubu/contracts/hubu';
import { chargeUnits } from '@hubu/money';
import {
  failureColumns,
  receiptColumn,
  type Attempt,
  type Failure,
  type Outcome,
  type Progress,
  type Send,
} from './attempt';
import { retry } from './retry';
import type { Next, Steps } from './steps';

/** What the provider said exists only in memory until it is stored, so that is tried for long. */
const STORE_PATIENCE = { forMs: 600_000 };

const INTERRUPTED: Outcome = {
  verdict: 'unknown',
  failure: {
    code: 'interrupted_after_send',
    message: 'The work was interrupted after it may have been sent. A person must reconcile it.',
  },
};

const COST_ABOVE_HOLD: Failure = {
  code: 'cost_exceeds_authorization',
  message: 'The provider charged more than was authorized. A person must reconcile it in Hubu.',
};

export function exceedsHold({ heldUnits }: Attempt, receipt: ReceiptInput): boolean {
  return chargeUnits(receiptCost(receipt)) > heldUnits;
}

/** Runs `send`, or resumes what an earlier run began, and stores the outcome. */
export async function sendOnce(steps: Steps, attempt: Attempt, first: Send | undefined): Next {
  const send = first ?? (await steps.resume(attempt));
  const outcome = send ? await send(progressOf(steps, attempt)) : INTERRUPTED;
  const answeredAt = new Date();

  // A process that was taken for dead may still bring the real answer, which beats any doubt.
  const isWanted = ({ status, owed, driverId }: Attempt): boolean =>
    outcome.verdict === 'unknown'
      ? status === 'executing' && owed === null && driverId === steps.journal.driverId
      : (status === 'executing' && owed === null) || status === 'reconciliation_required';
  const columns = { answeredAt, ...columnsFor(attempt, outcome) };
  // A commit that seemed to fail may have landed, and its records must not be written twice.
  const isStored = (stored: Attempt): boolean => Number(stored.answeredAt) === Number(answeredAt);

  const answered = await retry(
    () =>
      steps.journal.change(
        attempt.id,
        (stored) => (isWanted(stored) && !isStored(stored) ? columns : undefined),
        outcome.records,
      ),
    STORE_PATIENCE,
  );
  if (!answered && outcome.verdict === 'billed')
    await correctEnded(steps, attempt, outcome.receipt);
  return answered;
}

/**
 * The attempt has ended without us, and may be forgotten. If a person settled it at our estimate,
 * the real cost replaces that. Hubu refuses to change anything else.
 */
async function correctEnded(
  { courier, logger, requestId }: Steps,
  { id, claimId }: Attempt,
  receipt: ReceiptInput,
): Promise<void> {
  const command = { op: 'correct', claim_id: String(claimId), receipt } as const;
  const answer = await retry(() => courier(command, requestId), STORE_PATIENCE);
  if (answer.outcome === 'failed') {
    logger.warn({ requestId, id, code: answer.error_code }, 'a cost came after its attempt ended');
  }
}

function columnsFor(attempt: Attempt, outcome: Outcome): Partial<Attempt> {
  const doubt = (failure: Failure, receipt: ReceiptInput | undefined): Partial<Attempt> => ({
    status: 'reconciliation_required',
    owed: 'report',
    ...failureColumns(failure),
    ...receiptColumn(receipt),
  });
  switch (outcome.verdict) {
    case 'billed':
      if (exceedsHold(attempt, outcome.receipt)) return doubt(COST_ABOVE_HOLD, outcome.receipt);
      return {
        status: 'settling',
        owed: 'settle',
        ...failureColumns(null),
        ...receiptColumn(outcome.receipt),
      };
    case 'unbilled':
      return { status: 'executing', owed: 'release', ...failureColumns(outcome.failure) };
    case 'unknown':
      return doubt(outcome.failure, outcome.receipt);
  }
}

function progressOf({ journal, courier, logger, stopping }: Steps, attempt: Attempt): Progress {
  return {
    stopping,
    async checkpoint(checkpoint, receipt) {
      const columns = { checkpoint, ...receiptColumn(receipt) };
      await retry(() => journal.advance(attempt, columns), STORE_PATIENCE);
      if (!receipt || !exceedsHold(attempt, receipt)) return;

      // Freezes the excess now rather than when the work ends, which reports it in any case.
      await courier({
        op: 'report',
        claim_id: String(attempt.claimId),
        reason: COST_ABOVE_HOLD.code,
        receipt,
      }).catch((err: unknown) => logger.warn({ err, id: attempt.id }, 'could not report a cost'));
    },
  };
}
