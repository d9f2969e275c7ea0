import { saturation, splitTerms } from '../indexing/impacts';
import { CHUNKS_PER_DOCUMENT, type Candidate } from './candidates';
import type { Statistics } from './statistics';

/** Each term's weight, with its IDF multiplied in. */
export type TermWeights = ReadonlyMap<string, number>;
export type Scores = Map<Candidate, number>;

/** What two neighbouring words of the query add, as a share of the commoner, when found together. */
const PAIR_WEIGHT = 0.25;
/** The query has lost its stop words, so one word may stand between. */
const PAIR_WINDOW = 2;

/**
 * Half of a chunk's score is its own BM25, and half is that of its document's best chunks taken
 * together: words spread over a document count, but less than words in one passage.
 */
export function scoreChunks(
  candidates: readonly Candidate[],
  weights: TermWeights,
  statistics: Statistics,
): Scores {
  const { chunkLength, documentLength } = statistics;
  const pooledLength = Math.min(documentLength, chunkLength * CHUNKS_PER_DOCUMENT);
  const documents = new Map<string, { candidate: Candidate; own: number }[]>();
  for (const candidate of candidates) {
    const { documentId } = candidate.chunk;
    const own = bm25([candidate], weights, chunkLength);
    documents.set(documentId, [...(documents.get(documentId) ?? []), { candidate, own }]);
  }

  const scores: Scores = new Map();
  for (const chunks of documents.values()) {
    const best = chunks
      .filter(({ own }) => own > 0)
      .sort((first, second) => second.own - first.own)
      .slice(0, CHUNKS_PER_DOCUMENT)
      .map(({ candidate }) => candidate);
    const pooled = bm25(best, weights, pooledLength);
    for (const { candidate, own } of chunks) scores.set(candidate, own && (own + pooled) / 2);
  }
  return scores;
}

/** Rewards a chunk that has the query's words next to each other, in their order. */
export function proximity(
  candidate: Candidate,
  queryTerms: readonly string[],
  statistics: Statistics,
): number {
  const { frequencies, chunk, length } = candidate;
  let text: string[] | undefined;
  let score = 0;
  queryTerms.forEach((first, position) => {
    const second = queryTerms[position + 1];
    if (!second || !frequencies.has(first) || !frequencies.has(second)) return;
    const terms = (text ??= splitTerms(`${chunk.labelTerms} ${chunk.terms}`));
    const times = terms.filter(
      (term, at) => term === first && terms.slice(at + 1, at + 1 + PAIR_WINDOW).includes(second),
    ).length;
    const idf = Math.min(statistics.idf(first), statistics.idf(second));
    score += PAIR_WEIGHT * idf * saturation(times, length / statistics.chunkLength);
  });
  return score;
}

function bm25(chunks: readonly Candidate[], weights: TermWeights, usualLength: number): number {
  const relativeLength = chunks.reduce((sum, { length }) => sum + length, 0) / usualLength;
  let score = 0;
  for (const [term, weight] of weights) {
    let frequency = 0;
    for (const { frequencies } of chunks) frequency += frequencies.get(term) ?? 0;
    score += weight * saturation(frequency, relativeLength);
  }
  return score;
}
