import { Refusal } from '@hubu/contracts';
import type { BatchCommand, BatchResult, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { correctEstimate } from '../claims/correct-estimate';
import { releaseOpenClaim, settleOpenClaim } from '../claims/finalize';
import { loadForLateOutcome, takeLateOutcome, tellOfLateReceipt } from '../claims/late-outcome';
import { loadClaim } from '../claims/on-claim';
import { reportOpenClaim } from '../claims/report-claim';
import type { Authorization } from '../generated';
import { loadSighting, notePrice, type Sighting } from '../provisional-prices/note-price';
import { claimStatus } from '../spend/states';
import { readOwnerId } from '../spend/store';
import { failed } from './answers';

type Ending = Exclude<BatchCommand, { op: 'admit' | 'check' }>;

interface Loaded {
  authorization: Authorization;
  sighting: Sighting | undefined;
}

export function endClaim(caller: Caller, ending: Ending): Command<BatchResult> {
  return command<Loaded, BatchResult>({
    lane: 'finalize',
    findOwnerId: (reader) => readOwnerId(reader, 'claimId', ending.claim_id),
    async load(books) {
      const authorization = await loadClaim(books, caller, ending.claim_id);
      if (authorization instanceof Refusal) return authorization;
      await loadForLateOutcome(books, authorization);
      const sighting = authorization.provisionalPrice
        ? await loadSighting(books, authorization)
        : undefined;
      return { authorization, sighting };
    },
    decide(books, { authorization, sighting }) {
      const postingsBefore = books.owner.postingCount;
      const refusal = end(books, authorization, ending, caller);
      // A result, since a receipt that is refused may still have been kept.
      if (refusal) return failed(refusal);
      if (sighting && 'receipt' in ending && books.owner.postingCount > postingsBefore) {
        notePrice(books, sighting, { isKnown: ending.receipt?.cost_basis !== 'estimate' });
      }
      return { outcome: 'finalized', status: claimStatus(authorization) };
    },
  });
}

function end(
  books: Books,
  authorization: Authorization,
  ending: Ending,
  { actor, credential }: Caller,
): HubuRefusal | undefined {
  const hasEnded = claimStatus(authorization) !== 'claimed';
  const receipt = ending.op === 'release' ? undefined : ending.receipt;
  // Only a settlement says that an estimate was billed. Elsewhere it may be a guess at a doubt.
  const isProof =
    ending.op === 'settle' ||
    ending.op === 'release' ||
    (receipt !== undefined && receipt.cost_basis !== 'estimate');
  // A late bill is held whatever the budget's limit, so only Hubu's own executors may bring one.
  const isLateOutcome = hasEnded && isProof && credential.managed;

  if (ending.op === 'correct') {
    const refusal = correctEstimate(books, authorization, { receipt: ending.receipt, actor });
    if (refusal && isLateOutcome) tellOfLateReceipt(books, authorization, ending.receipt);
    return refusal;
  }
  // The first outcome ends the claim, which is then answered as it stands.
  if (hasEnded) {
    return isLateOutcome ? takeLateOutcome(books, authorization, { receipt, actor }) : undefined;
  }
  const timing = credential.managed ? 'late' : 'in_lease';
  switch (ending.op) {
    case 'settle':
      return settleOpenClaim(books, authorization, ending.receipt, timing);
    case 'release':
      return releaseOpenClaim(books, authorization, timing);
    case 'report':
      return reportOpenClaim(books, authorization, ending);
  }
}
