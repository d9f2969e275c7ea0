import type { Claim, HubuRefusal, ReceiptInput, Settlement } from '@hubu/contracts/hubu';
import { chargeUnits } from '@hubu/money';
import { Refusal } from '@hubu/contracts';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import type { Authorization } from '../generated';
import { costOf } from '../ledger/post';
import { readOwnerId } from '../spend/store';
import { claimStatus } from '../spend/states';
import { chainOf } from './adjust';
import { releaseOpenClaim, settleOpenClaim } from './finalize';
import { loadForLateOutcome, takeLateOutcome } from './late-outcome';
import { loadClaim, refuseFinalized } from './on-claim';
import { refuseChangedReceipt, statesReceipt } from './receipts';
import { claimView, heldIn, settlementView } from './views';

/** An outcome that is refused has still been kept, and a command cannot refuse after a change. */
export interface LateAnswer<View> {
  answer: View | HubuRefusal;
}

export function settleLate(
  caller: Caller,
  { claim_id, receipt }: { claim_id: string; receipt: ReceiptInput },
): Command<LateAnswer<Settlement>> {
  return finalizeLate(caller, claim_id, receipt, (books, authorization) => {
    const standing = chainOf(books, authorization).at(-1);
    if (!standing) return refuseFinalized(authorization) as HubuRefusal;
    if (standing.kind === 'adjustment' && statesReceipt(books, standing, receipt)) {
      const whole = { ...standing, chargeUnits: chargeUnits(costOf(standing)) };
      return settlementView(books, authorization, whole);
    }
    return (
      refuseChangedReceipt(books, authorization, receipt) ?? settlementView(books, authorization)
    );
  });
}

export function releaseLate(caller: Caller, claimId: string): Command<LateAnswer<Claim>> {
  return finalizeLate(caller, claimId, undefined, (books, authorization) => {
    const isCharged = (chainOf(books, authorization).at(-1)?.costAmount ?? 0n) > 0n;
    return (isCharged && refuseFinalized(authorization)) || claimView(heldIn(books, authorization));
  });
}

function finalizeLate<View>(
  caller: Caller,
  claimId: string,
  receipt: ReceiptInput | undefined,
  answer: (books: Books, ended: Authorization) => View | HubuRefusal,
): Command<LateAnswer<View>> {
  function end(books: Books, authorization: Authorization): HubuRefusal | undefined {
    if (claimStatus(authorization) !== 'claimed') {
      return takeLateOutcome(books, authorization, { receipt, actor: caller.actor });
    }
    return receipt
      ? settleOpenClaim(books, authorization, receipt, 'late')
      : releaseOpenClaim(books, authorization, 'late');
  }
  return command<Authorization, LateAnswer<View>>({
    lane: 'finalize',
    findOwnerId: (reader) => readOwnerId(reader, 'claimId', claimId),
    async load(books) {
      const authorization = await loadClaim(books, caller, claimId);
      if (!(authorization instanceof Refusal)) await loadForLateOutcome(books, authorization);
      return authorization;
    },
    decide: (books, authorization) =>
      end(books, authorization) ?? { answer: answer(books, authorization) },
  });
}
