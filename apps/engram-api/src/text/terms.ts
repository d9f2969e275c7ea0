import { stripVTControlCharacters } from 'node:util';
import { stem } from 'porter2';
import { baseForms, stopWords } from './english';

const MAX_WORD_LENGTH = 64;

/** Scripts that put no space between words, and Korean, which joins particles to them. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => String.raw`\p{Script=${script}}`)
  .join('')
  .concat('ー');

const PIECE = new RegExp(
  String.raw`([${UNSPACED}]+)|[a-z](?:\+\+|#)(?![a-z\d])|` +
    String.raw`[[\p{L}\p{N}]--[${UNSPACED}]][[\p{L}\p{N}\p{M}]--[${UNSPACED}]]*|` +
    String.raw`\p{Extended_Pictographic}`,
  'gv',
);

/** Accents, Hebrew and Arabic points, the tatweel and soft hyphens: people search without them. */
const OPTIONAL_MARKS =
  /(?:[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0670])(?<=\p{M})|\u0640|\u00ad/gu;

/** Letters that people type in a plainer form, which Unicode does not decompose them into. */
const PLAIN_LETTERS = Object.entries({ ß: 'ss', ς: 'σ', ı: 'i', ł: 'l', đ: 'd', ø: 'o' });

const dictionary = new Intl.Segmenter('zh', { granularity: 'word' });
const stopTerms = new Set([...stopWords].map(termOf));

/** The words of a text in order. An unspaced run gives each character and each pair of them. */
export function wordsOf(text: string): string[] {
  return split(text, (run) => [...run, ...pairsOf(run)]);
}

export function termsOf(text: string): string[] {
  return wordsOf(text).map(termOf);
}

/**
 * The words that a query is about. Stop words are left out unless there is nothing else, or they
 * are written as an acronym (IT, WHO). A lone character of a run counts only if it is a word.
 */
export function queryWordsOf(query: string): string[] {
  const words = split(query, (run) => [
    ...pairsOf(run),
    ...[...dictionary.segment(run)]
      .map(({ segment }) => segment)
      .filter((word) => [...word].length === 1),
  ]);
  const acronyms = /[a-z]/.test(query) ? (query.match(/\b[A-Z]{2,}\b/g) ?? []) : [];
  const telling = words.filter(
    (word) => !stopWords.has(word) || acronyms.some((kept) => kept.toLowerCase() === word),
  );
  return telling.length > 0 ? telling : words;
}

export function termOf(word: string): string {
  return /^[a-z]+$/.test(word) ? stem(baseForms.get(word) ?? word) : word;
}

export function isStopTerm(term: string): boolean {
  return stopTerms.has(term);
}

function split(text: string, splitRun: (run: string) => string[]): string[] {
  const words: string[] = [];
  for (const [piece, run] of fold(text).matchAll(PIECE)) {
    if (run) for (const word of splitRun(run)) words.push(word);
    else if (piece.length <= MAX_WORD_LENGTH) words.push(piece);
    else words.push(piece.slice(0, MAX_WORD_LENGTH).toWellFormed());
  }
  return words;
}

function fold(text: string): string {
  // Pasted terminal output has colour codes stuck to its words.
  const uncoloured = text.includes('\x1b') ? stripVTControlCharacters(text) : text;
  const plain = uncoloured.normalize('NFKD').toLowerCase().replace(OPTIONAL_MARKS, '');
  return PLAIN_LETTERS.reduce(
    (folded, [letter, typed]) => folded.replaceAll(letter, typed),
    plain.normalize('NFC'),
  );
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((second, index) => `${characters[index]}${second}`);
}
