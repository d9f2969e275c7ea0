import { stopWords } from '../text/english';
import { queryWordsOf, termOf, wordsOf } from '../text/terms';
import type { Embedder } from './embedder';
import { quantize, scramble } from './vectors';

const ID = 'built-in:1';
const DIMENSIONS = 1024;
const GRAM_LENGTHS = [3, 4, 5];
const MIN_SHARED_TRIGRAMS = 0.6;

/**
 * Hashed character n-grams. It needs no download and knows spelling, not meaning: it finds typos
 * and other forms of a word, but no synonyms. Hence its small say in the ranking.
 */
export const builtInEmbedder: Embedder = {
  name: 'built-in',
  id: ID,
  defaultWeight: 0.2,
  embed: async (texts) => texts.map((text) => ({ embedder: ID, vector: hashGrams(text) })),
  matcher(query) {
    const tests = [...new Set(queryWordsOf(query))].map(resembles);
    return (passage) => wordsOf(passage).some((word) => tests.some((test) => test(word)));
  },
};

function hashGrams(text: string): Int8Array {
  const words = wordsOf(text);
  const telling = words.filter((word) => !stopWords.has(word));
  const counts = new Map<string, number>();
  for (const word of telling.length > 0 ? telling : words) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }

  const values = new Float64Array(DIMENSIONS);
  for (const [word, count] of counts) {
    const marked = `<${word}>`;
    const weight = Math.sqrt(count);
    for (const length of GRAM_LENGTHS) {
      for (let start = 0; start + length <= marked.length; start++) {
        const hash = hashOf(marked, start, length);
        const slot = (hash >>> 1) % DIMENSIONS;
        values[slot] = (values[slot] ?? 0) + weight * (1 - 2 * (hash & 1));
      }
    }
  }
  return quantize(values);
}

/** FNV-1a over a part of the text. */
function hashOf(text: string, start: number, length: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < start + length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return scramble(hash);
}

/** Tests for the same word, another form of it, or a near spelling. Numbers must be exact. */
function resembles(wanted: string): (word: string) => boolean {
  const term = termOf(wanted);
  if (!/^\p{L}{4,}$/u.test(wanted)) return (word) => termOf(word) === term;
  const trigrams = Array.from(wanted, (_, at) => `<${wanted}>`.slice(at, at + 3));
  return (word) => {
    if (word[0] !== wanted[0]) return false;
    const shared = trigrams.filter((trigram) => `<${word}>`.includes(trigram)).length;
    const overlap = (2 * shared) / (word.length + wanted.length);
    return overlap >= MIN_SHARED_TRIGRAMS || termOf(word) === term;
  };
}
