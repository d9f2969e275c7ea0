import type { Scores } from './bm25';
import type { Candidate } from './candidates';

/** The top documents, each as its best chunk. Of equals, the later written comes first. */
export function bestOfEachDocument(
  scores: Scores,
  count: number,
  admits = (_: Candidate, score: number): boolean => score > 0,
): [Candidate, number][] {
  const best = new Map<string, [Candidate, number]>();
  const ranked = [...scores].sort(
    ([first, firstScore], [second, secondScore]) =>
      secondScore - firstScore || Number(second.chunk.id - first.chunk.id),
  );
  for (const [candidate, score] of ranked) {
    const { documentId } = candidate.chunk;
    if (!best.has(documentId) && admits(candidate, score)) best.set(documentId, [candidate, score]);
    if (best.size === count) break;
  }
  return [...best.values()];
}
