import type { Claim, HubuRefusal, ReportInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import type { Command } from '../books/command';
import { fundsOf } from '../budgets/funds';
import { moveDoubt, moveFunds } from '../budgets/move-funds';
import { tables, type Authorization } from '../generated';
import { doubtHold } from '../spend/hold';
import { lapseIfDue } from '../spend/lapse';
import { onClaim, refuseFinalized } from './on-claim';
import { chargeOf, refuseReceipt } from './receipts';
import { claimView, heldIn, type Report } from './views';

export function reportClaim(caller: Caller, input: ReportInput): Command<Claim> {
  return onClaim(
    caller,
    input.claim_id,
    (books, authorization) =>
      refuseFinalized(authorization) ??
      reportOpenClaim(books, authorization, input) ??
      claimView(heldIn(books, authorization)),
  );
}

/**
 * Lists a claim for reconciliation without waiting for its lease. A cost above the hold is frozen
 * too, so that the agent cannot run up the same overrun again with money that is already owed.
 */
export function reportOpenClaim(
  books: Books,
  authorization: Authorization,
  input: Report,
): HubuRefusal | undefined {
  const refusal = input.receipt && refuseReceipt(books, authorization, input.receipt);
  if (refusal) return refusal;

  lapseIfDue(books, authorization);
  if (authorization.state === 'claimed') doubtHold(books, authorization);

  const { amountUnits, excessUnits, balanceIds, reportDocumentId } = authorization;
  const earlier = reportDocumentId ? books.documents.get<Report>(reportDocumentId) : undefined;
  const report: Report = { reason: input.reason, receipt: input.receipt ?? earlier?.receipt };
  const uncovered = (input.receipt ? chargeOf(input.receipt) : 0n) - amountUnits - excessUnits;
  const frozenUnits = uncovered > 0n ? uncovered : 0n;
  const funds = fundsOf(books, balanceIds);
  moveFunds(books, funds, { frozenUnits });
  moveDoubt(books, funds, authorization.claimId, frozenUnits);
  books.update(tables.authorization, authorization, {
    excessUnits: excessUnits + frozenUnits,
    reportDocumentId: books.documents.add(report),
  });
  return undefined;
}
