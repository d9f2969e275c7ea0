import { Refusal } from '@hubu/contracts';
import type { BatchCommand, BatchResult, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { correctEstimate, loadAdjustments } from '../claims/correct-estimate';
import { releaseOpenClaim, settleOpenClaim } from '../claims/finalize';
import { loadClaim } from '../claims/on-claim';
import { reportOpenClaim } from '../claims/report-claim';
import type { Authorization } from '../generated';
import { loadSighting, notePrice, type Sighting } from '../provisional-prices/note-price';
import { claimStatus } from '../spend/states';
import { readOwnerId } from '../spend/store';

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
      await loadAdjustments(books, authorization);
      const sighting = authorization.provisionalPrice
        ? await loadSighting(books, authorization)
        : undefined;
      return { authorization, sighting };
    },
    decide(books, { authorization, sighting }) {
      const postingsBefore = books.owner.postingCount;
      const refusal = end(books, authorization, ending, caller);
      if (refusal) return refusal;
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
  if (ending.op === 'correct') {
    return correctEstimate(books, authorization, { receipt: ending.receipt, actor });
  }
  if (claimStatus(authorization) !== 'claimed') {
    // The first outcome wins, and the claim is answered as it stands. Only an estimate gives way,
    // to an exact cost that comes after it.
    const receipt = ending.op === 'release' ? undefined : ending.receipt;
    if (receipt && receipt.cost_basis !== 'estimate') {
      correctEstimate(books, authorization, { receipt, actor });
    }
    return undefined;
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
