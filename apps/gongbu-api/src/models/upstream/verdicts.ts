import type { Outcome } from '@hubu/executor';
import type { Reading } from '../apis/api';
import type { Call } from '../call';
import { estimateFor, receiptFor, type Hold } from '../receipts';
import { refuse, type ModelRefusal } from '../refusals';

const DOUBTS = {
  timeout_unknown_outcome: 'The provider went silent',
  connection_lost: 'The connection to the provider broke after the call was sent',
  provider_failure: 'The provider failed in a way that does not show whether it billed',
  usage_unknown: "The provider's answer ended with no usage that can be priced",
  still_running: "The provider did not answer within this client's timeout",
};

export type Doubt = keyof typeof DOUBTS;

/** Statuses that something between us and the model may give while the model goes on. */
const INCONCLUSIVE_STATUSES = [408, 502, 504];

export function unbilled(code: 'provider_rejected' | 'provider_unreachable'): Outcome {
  return { verdict: 'unbilled', failure: { code, message: 'The provider billed nothing.' } };
}

export function inDoubt(call: Call, hold: Hold, reading: Reading, code: Doubt): Outcome {
  const failure = { code, message: DOUBTS[code] };
  return { verdict: 'unknown', failure, receipt: estimateFor(call, hold, reading) };
}

export function refusalInDoubt(doubt: Doubt): ModelRefusal {
  return refuse(
    'outcome_unknown',
    `${DOUBTS[doubt]}. It may bill this call, whose hold stays; to send it again may pay twice`,
  );
}

/** Whether an answer with an error status proves that nothing was billed. */
export function isRejection(status: number, hasOwnErrorBody: boolean): boolean {
  if (INCONCLUSIVE_STATUSES.includes(status)) return false;
  return status >= 500 ? hasOwnErrorBody : status >= 400;
}

/** The outcome of an answer that began well, if it has settled the matter. */
export function conclude(
  call: Call,
  hold: Hold,
  reading: Reading,
  isWhole: boolean,
): Outcome | undefined {
  const { isFinal, isFinalAtEnd, hasFailed, hasOutput } = reading;
  const isDone = isFinal || (isFinalAtEnd && isWhole && !hasFailed);
  const receipt = isDone ? receiptFor(call, hold, reading) : undefined;
  if (receipt) return { verdict: 'billed', receipt };
  return hasFailed && !hasOutput && !isDone ? unbilled('provider_rejected') : undefined;
}
