import { toAtto } from '@hubu/money';
import type { Posting } from '../generated';
import type { WithPrevious } from './previous';

export type Costed = Pick<Posting, 'costBasis' | 'costAmount' | 'costScale'>;

/** By how much a posting changes the part of the expense that is only estimated, at scale 18. */
export function estimateAddedBy(posting: WithPrevious<Costed>): bigint {
  return estimateIn(posting) - estimateIn(posting.previous);
}

function estimateIn(posting: Costed | undefined): bigint {
  if (posting?.costBasis !== 'estimate') return 0n;
  // A query gives every integer as a bigint on SQLite.
  return toAtto({ amount: posting.costAmount, scale: Number(posting.costScale) });
}
