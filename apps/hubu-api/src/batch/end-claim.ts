import type { BatchCommand, BatchResult, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import type { Command } from '../books/command';
import { releaseOpenClaim, settleOpenClaim, type Timing } from '../claims/finalize';
import { onClaim } from '../claims/on-claim';
import { reportOpenClaim } from '../claims/report-claim';
import type { Authorization } from '../generated';
import { claimStatus } from '../spend/states';

type Ending = Extract<BatchCommand, { op: 'settle' | 'release' | 'report' }>;

/** The first outcome wins, so a claim that has ended is answered as it stands. */
export function endClaim(caller: Caller, ending: Ending): Command<BatchResult> {
  const timing = caller.credential.managed ? 'late' : 'in_lease';
  return onClaim<BatchResult>(caller, ending.claim_id, (books, authorization) => {
    const isOpen = claimStatus(authorization) === 'claimed';
    const refusal = isOpen ? end(books, authorization, ending, timing) : undefined;
    return refusal ?? { outcome: 'finalized', status: claimStatus(authorization) };
  });
}

function end(
  books: Books,
  authorization: Authorization,
  ending: Ending,
  timing: Timing,
): HubuRefusal | undefined {
  switch (ending.op) {
    case 'settle':
      return settleOpenClaim(books, authorization, ending.receipt, timing);
    case 'release':
      return releaseOpenClaim(books, authorization, timing);
    case 'report':
      return reportOpenClaim(books, authorization, ending);
  }
}
