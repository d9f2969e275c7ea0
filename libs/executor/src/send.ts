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

const INTERRUPTION: Failure = {
  code: 'interrupted_after_send',
  message: 'The work was interrupted after it may have been sent. A person must reconcile it.',
};

const INTERRUPTED: Outcome = { verdict: 'unknown', failure: INTERRUPTION };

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
  const { journal } = steps;

  // The attempt may have ended without us, and Hubu must hear of this outcome all the same.
  const columns = { answeredAt, completedAt: null, ...columnsFor(attempt, outcome) };
  const isWanted = (stored: Attempt): boolean =>
    // A commit that seemed to fail may have landed, and its records must not be written twice.
    Number(stored.answeredAt) !== Number(answeredAt) &&
    beats(outcome, stored, { driverId: journal.driverId, isFirstHand: first !== undefined });
  const change = (stored: Attempt): Partial<Attempt> | undefined =>
    isWanted(stored) ? columns : undefined;

  return retry(
    () =>
      first
        ? journal.revive(attempt, change, outcome.records)
        : journal.change(attempt.id, change, outcome.records),
    STORE_PATIENCE,
  );
}

/**
 * Whether an outcome replaces what is stored. A process that was taken for dead may still bring
 * the real answer, after another has reported doubt and a person has ruled on it.
 */
function beats(
  outcome: Outcome,
  stored: Attempt,
  { driverId, isFirstHand }: { driverId: string; isFirstHand: boolean },
): boolean {
  const isAwaited = stored.status === 'executing' && stored.owed === null;
  switch (outcome.verdict) {
    case 'billed':
      return true;
    case 'unbilled':
      return isFirstHand || isAwaited || stored.status === 'reconciliation_required';
    case 'unknown':
      // Doubt that saw the call knows more than doubt that only missed its process.
      return isAwaited
        ? stored.driverId === driverId
        : isFirstHand && stored.failureCode === INTERRUPTION.code;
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
