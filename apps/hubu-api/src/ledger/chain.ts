import { hash } from 'node:crypto';
import type { Posting } from '../generated';

/** The head of a ledger that has no postings. */
export const EMPTY_LEDGER_HEAD = '';

/** Stored hashes depend on this list and its order. A new column needs a new format. */
export function postingHash(previousHash: string, posting: Omit<Posting, 'hash'>): string {
  const covered = [
    previousHash,
    posting.id,
    posting.ownerId,
    `${posting.position}`,
    posting.kind,
    posting.createdAt.getTime(),
    posting.agentId,
    posting.accountId,
    posting.budgetId,
    posting.budgetVersionId,
    posting.balanceIds,
    posting.authorizationId,
    posting.providerId,
    posting.billingMerchantId,
    posting.model,
    posting.currency,
    posting.debitAccount,
    posting.creditAccount,
    posting.amountAtto,
    `${posting.chargeUnits}`,
    `${posting.costAmount}`,
    posting.costScale,
    posting.costBasis,
    posting.providerRequestId,
    posting.artifactReference,
    posting.priceDocumentId,
    `${posting.inputTokens}`,
    `${posting.cacheReadTokens}`,
    `${posting.cacheWriteTokens}`,
    `${posting.outputTokens}`,
    `${posting.reasoningTokens}`,
    posting.originalId,
    posting.previousId,
    posting.correctionDocumentId,
  ];
  return hash('sha256', JSON.stringify(covered), 'base64url');
}

/** Names one posting, and with it all that came before. */
export function formatHead(position: bigint | number, hash: string): string {
  return `${position}:${hash}`;
}
