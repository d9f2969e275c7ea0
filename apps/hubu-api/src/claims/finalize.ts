import type { Claim, HubuRefusal, ReceiptInput, Settlement } from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import type { Command } from '../books/command';
import type { Outcome } from '../books/outcomes';
import { present } from '../books/present';
import { refuse } from '../books/refusals';
import type { Authorization } from '../generated';
import { releaseHold } from '../spend/hold';
import { lapseIfDue } from '../spend/lapse';
import type { Step } from '../spend/record-step';
import { onClaim, refuseFinalized } from './on-claim';
import { chargeOf, refuseChangedReceipt, refuseReceipt, settleWithReceipt } from './receipts';
import { claimView, heldIn, settlementView } from './views';

/** `late` lets a managed executor finish after its lease. */
type Timing = 'in_lease' | 'late';

/** The stored outcome is checked before the lease, so that a replay succeeds however late. */
export function settle(
  caller: Caller,
  input: { claim_id: string; receipt: ReceiptInput },
): Command<Settlement> {
  const { receipt } = input;
  return onClaim(caller, input.claim_id, (books, authorization) => {
    const refusal =
      authorization.state === 'settled'
        ? refuseChangedReceipt(books, authorization, receipt)
        : (refuseFinalized(authorization) ??
          settleOpenClaim(books, authorization, receipt, 'in_lease'));
    return refusal ?? settlementView(books, authorization);
  });
}

export function release(caller: Caller, claimId: string): Command<Claim> {
  return onClaim(caller, claimId, (books, authorization) => {
    const refusal =
      authorization.state === 'released'
        ? undefined
        : (refuseFinalized(authorization) ?? releaseOpenClaim(books, authorization, 'in_lease'));
    return refusal ?? claimView(heldIn(books, authorization));
  });
}

export function settleOpenClaim(
  books: Books,
  authorization: Authorization,
  receipt: ReceiptInput,
  timing: Timing,
): HubuRefusal | undefined {
  const refusal =
    refuseLapsed(books, authorization, timing) ??
    refuseReceipt(books, authorization, receipt) ??
    refuseOverrun(authorization, receipt);
  if (refusal) return refusal;
  const step = finalStep(books, authorization, 'execution_settled');
  settleWithReceipt(books, authorization, receipt, step);
  return undefined;
}

export function releaseOpenClaim(
  books: Books,
  authorization: Authorization,
  timing: Timing,
): HubuRefusal | undefined {
  const refusal = refuseLapsed(books, authorization, timing);
  if (refusal) return refusal;
  releaseHold(books, authorization, finalStep(books, authorization, 'execution_released'));
  return undefined;
}

/** Ending a claim also takes it off the reconciliation list, whoever ends it. */
export function finalStep(books: Books, authorization: Authorization, outcome: Outcome): Step {
  lapseIfDue(books, authorization);
  const wasListed = authorization.state === 'reconciliation_required';
  return { outcomes: wasListed ? [outcome, 'reconciliation_resolved'] : [outcome] };
}

function refuseLapsed(
  { now }: Books,
  { claimExpiresAt }: Authorization,
  timing: Timing,
): HubuRefusal | undefined {
  if (timing === 'late' || now.getTime() < present(claimExpiresAt).getTime()) return undefined;
  return refuse(
    'claim_expired',
    'executor claim expired and requires reconciliation; its hold stays until a person ends it',
  );
}

function refuseOverrun(
  { amountUnits }: Authorization,
  receipt: ReceiptInput,
): HubuRefusal | undefined {
  if (chargeOf(receipt) <= amountUnits) return undefined;
  return refuse(
    'cost_exceeds_authorization',
    `actual vendor cost exceeds the authorized maximum of ${formatUnits(amountUnits)}; ` +
      'if the cost is right, report the claim so that a person can reconcile it',
  );
}
