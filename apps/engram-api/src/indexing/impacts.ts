import type { Chunk } from '../generated';

/**
 * The full-text index holds each term of a chunk once, as a token that also names the group and the
 * term's rough BM25 weight there. A search can so read the heaviest postings first and stop early,
 * and never touches another group's. Stored tokens depend on every constant here.
 */
export const IMPACT_LEVELS = 6;
const TYPICAL_LENGTH = 100;

/** The textbook values. */
const K1 = 1.2;
const B = 0.75;
/** A term of the title or a heading counts as this many in the text. */
const LABEL_WEIGHT = 2;

export type IndexedText = Pick<Chunk, 'labelTerms' | 'terms'>;

export interface Bag {
  frequencies: Map<string, number>;
  length: number;
}

/** BM25's weight, from 0 to 1, for a term that occurs so often in a text of that relative length. */
export function saturation(frequency: number, relativeLength: number): number {
  return frequency / (frequency + K1 * (1 - B + B * relativeLength));
}

export function splitTerms(terms: string): string[] {
  return terms ? terms.split(' ') : [];
}

export function bagOf(chunk: IndexedText): Bag {
  const [label, body] = [splitTerms(chunk.labelTerms), splitTerms(chunk.terms)];
  const frequencies = new Map<string, number>();
  for (const term of label) frequencies.set(term, LABEL_WEIGHT);
  for (const term of body) frequencies.set(term, (frequencies.get(term) ?? 0) + 1);
  return { frequencies, length: label.length + body.length };
}

export function termToken(groupId: bigint, level: number, term: string): string {
  return `${groupId}_${level}${term}`;
}

export function collectionToken(collectionId: bigint): string {
  return `c${collectionId}`;
}

export function tokensOf({ groupId, collectionId }: Chunk, { frequencies, length }: Bag): string {
  const tokens = [collectionToken(collectionId)];
  for (const [term, frequency] of frequencies) {
    const level = Math.floor(saturation(frequency, length / TYPICAL_LENGTH) * IMPACT_LEVELS);
    tokens.push(termToken(groupId, level, term));
  }
  return tokens.join(' ');
}
