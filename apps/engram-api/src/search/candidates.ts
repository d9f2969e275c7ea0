import type { Reader } from '@hubu/database';
import type { Chunk } from '../generated';
import { bagOf, collectionToken, IMPACT_LEVELS, termToken, type Bag } from '../indexing/impacts';
import type { Scope, SearchIndex } from '../indexing/search-index';
import { MAX_PASSAGES } from '../text/passages';
import type { Statistics } from './statistics';

export interface Candidate extends Bag {
  chunk: Chunk;
}

/** A search reads a posting for every four chunks, and at least this many. What goes unread weighs least. */
const MIN_POSTINGS = 10_000;
/** So that one long document cannot crowd out the rest. */
export const CHUNKS_PER_DOCUMENT = 3;

export function candidateOf(chunk: Chunk): Candidate {
  return { chunk, ...bagOf(chunk) };
}

/** The chunks with the best rough BM25, read from the full-text index heaviest postings first. */
export async function keywordCandidates(
  { index, reader, statistics }: { index: SearchIndex; reader: Reader; statistics: Statistics },
  terms: readonly string[],
  { collectionIds, chunkCount }: Scope,
  documentCount: number,
): Promise<number[]> {
  const filter = collectionIds ? [collectionIds.map(collectionToken)] : [];
  const lists = terms
    .flatMap((term) =>
      Array.from({ length: IMPACT_LEVELS }, (_, level) => ({
        weight: statistics.idf(term) * (level + 0.5),
        tokens: statistics.groupsHolding(term).map((groupId) => termToken(groupId, level, term)),
      })),
    )
    .sort((first, second) => second.weight - first.weight);
  if (lists.length === 0) return [];

  const wanted = lists.map(({ tokens }) => [tokens, ...filter]);
  const budget = Math.min(Math.max(MIN_POSTINGS, Math.ceil(chunkCount / 4)), index.maxPostings);
  const scores = new Map<number, number>();
  (await index.postings(reader, wanted, budget)).forEach((ids, position) => {
    const weight = lists[position]?.weight ?? 0;
    for (const id of ids) scores.set(id, (scores.get(id) ?? 0) + weight);
  });
  return bestByDocument(scores, documentCount);
}

function bestByDocument(scores: ReadonlyMap<number, number>, documentCount: number): number[] {
  // Few distinct sums occur, so grouping by them is far quicker than sorting the chunks.
  const tiers = new Map<number, number[]>();
  for (const [id, score] of scores) {
    const tier = tiers.get(score);
    if (tier) tier.push(id);
    else tiers.set(score, [id]);
  }

  const taken = new Map<number, number[]>();
  for (const score of Float64Array.from(tiers.keys()).sort().reverse()) {
    for (const id of Float64Array.from(tiers.get(score) ?? [])
      .sort()
      .reverse()) {
      const document = Math.floor(id / MAX_PASSAGES);
      const ids = taken.get(document) ?? [];
      if (ids.length < CHUNKS_PER_DOCUMENT) taken.set(document, [...ids, id]);
      if (taken.size === documentCount) return [...taken.values()].flat();
    }
  }
  return [...taken.values()].flat();
}
