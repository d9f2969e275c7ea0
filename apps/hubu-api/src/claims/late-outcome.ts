import { receiptCost, type HubuRefusal, type ReceiptInput } from '@hubu/contracts/hubu';
import { toAtto, toExact, type Cost } from '@hubu/money';
import type { Books } from '../books/books';
import { tables, type Authorization, type Posting } from '../generated';
import { costOf } from '../ledger/post';
import { tokensOf } from '../ledger/tokens';
import { notify } from '../notifications/notify';
import { chainOf } from './adjust';
import { correctEstimate, loadAdjustments } from './correct-estimate';
import { listUnbooked, loadUnbooked } from './list-unbooked';
import { refuseReceipt } from './receipts';
import type { Report } from './views';

const LATE_REASON = 'outcome_after_claim_ended';

/** What an executor says of a claim that has ended. With no receipt, nothing was billed. */
interface LateOutcome {
  receipt: ReceiptInput | undefined;
  actor: string;
}

/** Makes a claim ready for what follows. One that is still open needs no read. */
export function loadForLateOutcome(books: Books, authorization: Authorization): Promise<unknown> {
  return Promise.all([loadAdjustments(books, authorization), loadUnbooked(books, authorization)]);
}

/** It replaces the executor's own estimate. Any other figure stands, and people are told. */
export function takeLateOutcome(
  books: Books,
  authorization: Authorization,
  { receipt: sent, actor }: LateOutcome,
): HubuRefusal | undefined {
  const chain = chainOf(books, authorization);
  const standing = chain.at(-1);
  const receipt = sent ?? (standing && noCharge(books, standing));
  if (!receipt || chain.some((posting) => hasCost(posting, receipt))) return undefined;
  const refusal = correctEstimate(books, authorization, { receipt, actor });
  return refusal && tellOfLateReceipt(books, authorization, receipt);
}

/** Keeps a receipt that differs from a figure which must stand, unless a person has seen it. */
export function tellOfLateReceipt(
  books: Books,
  authorization: Authorization,
  receipt: ReceiptInput,
): HubuRefusal | undefined {
  const { id, agentId, claimId, reportDocumentId } = authorization;
  const chain = chainOf(books, authorization);
  const reported = reportDocumentId && books.documents.get<Report>(reportDocumentId).receipt;
  if (chain.some((posting) => hasCost(posting, receipt))) return undefined;
  if (reported && isSameCost(receiptCost(reported), reported.cost_basis, receipt)) return undefined;
  const refusal = refuseReceipt(books, authorization, receipt, 0n);
  if (refusal) return refusal;

  const report: Report = { reason: LATE_REASON, receipt };
  books.update(tables.authorization, authorization, {
    reportDocumentId: books.documents.add(report),
  });
  const standing = chain.at(-1);
  const booked = standing ? costOf(standing) : { ...receiptCost(receipt), amount: 0n };
  const billed = receiptCost(receipt);
  if (toAtto(billed) === toAtto(booked)) return undefined;
  // A claim that is listed makes a notice of its own.
  if (listUnbooked(books, authorization, receipt, booked)) return undefined;
  const costs = { booked_cost: toExact(booked), billed_cost: toExact(billed) };
  const data = { authorization_id: id, agent_id: agentId, claim_id: claimId, ...costs };
  notify(books, { type: 'claim.cost_differs', data });
  return undefined;
}

function hasCost(posting: Posting, receipt: ReceiptInput): boolean {
  return isSameCost(costOf(posting), posting.costBasis, receipt);
}

/** An exact cost is news even where it equals the estimate. */
function isSameCost(cost: Cost, basis: string | null | undefined, receipt: ReceiptInput): boolean {
  return (
    toAtto(cost) === toAtto(receiptCost(receipt)) &&
    (basis === 'estimate') === (receipt.cost_basis === 'estimate')
  );
}

function noCharge({ documents }: Books, standing: Posting): ReceiptInput {
  const { currency, providerRequestId, artifactReference, priceDocumentId } = standing;
  return {
    actual_vendor_cost: { amount: 0n, scale: 0, currency },
    cost_basis: 'provider_reported',
    provider_request_id: providerRequestId ?? 'none',
    artifact_reference: artifactReference ?? 'none',
    price_model_snapshot: priceDocumentId ? documents.get(priceDocumentId) : {},
    tokens: tokensOf(standing) && {
      input_tokens: 0,
      cache_read_tokens: 0,
      cache_write_tokens: 0,
      output_tokens: 0,
      reasoning_tokens: 0,
    },
  };
}
