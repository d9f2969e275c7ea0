import type { Claim, ReceiptInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Command } from '../books/command';
import { refuse } from '../books/refusals';
import { releaseHold } from '../spend/hold';
import { asOf } from '../spend/states';
import { finalStep } from './finalize';
import { onClaim } from './on-claim';
import { refuseChangedReceipt, refuseReceipt, settleWithReceipt } from './receipts';
import { claimView, heldIn } from './views';

export interface Finding {
  claim_id: string;
  provider_reference?: string;
  evidence?: string;
  /** What the provider billed, if it did. It may pass the hold: the ledger follows the bill. */
  receipt?: ReceiptInput;
}

/** A person ends a claim whose outcome no executor could. */
export function reconcile(caller: Caller, finding: Finding): Command<Claim> {
  const { receipt } = finding;
  const changes = {
    reconciliationOutcome: receipt ? 'vendor_billed' : 'vendor_did_not_bill',
    providerReference: finding.provider_reference,
    evidence: finding.evidence,
    reconciledBy: caller.actor,
  } as const;

  return onClaim(caller, finding.claim_id, (books, authorization) => {
    const answer = (): Claim => claimView(heldIn(books, authorization));

    if (authorization.reconciliationOutcome) {
      const isReplay =
        authorization.reconciliationOutcome === changes.reconciliationOutcome &&
        authorization.providerReference === changes.providerReference &&
        authorization.evidence === changes.evidence;
      if (isReplay) {
        return (receipt && refuseChangedReceipt(books, authorization, receipt)) ?? answer();
      }
      return refuse(
        'reconciliation_conflict',
        `executor claim has already been ${authorization.state}: ` +
          'it was reconciled with different evidence, which is final',
      );
    }

    const { state } = asOf(authorization, books.now);
    if (state !== 'reconciliation_required') {
      return refuse(
        'reconciliation_not_required',
        `the claim is ${state}; only one that is reported or past its lease can be reconciled`,
      );
    }
    if (receipt) {
      const refusal = refuseReceipt(books, authorization, receipt);
      if (refusal) return refusal;
      const step = finalStep(books, authorization, 'execution_settled');
      settleWithReceipt(books, authorization, receipt, { ...step, changes });
    } else {
      const step = finalStep(books, authorization, 'execution_released');
      releaseHold(books, authorization, { ...step, changes });
    }
    return answer();
  });
}
