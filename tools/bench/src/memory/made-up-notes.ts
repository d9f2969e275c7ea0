import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import type { Note } from './judged-set';

const VOCABULARY = 50_000;
const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((first) => [...'aiou'].map((then) => first + then));

/**
 * Notes of 40 to 160 made-up words, which are as unevenly common as a language's (Zipf's law), and
 * queries of one to eight words of some note. None is a stop word, so none is dropped for free.
 */
export function madeUpNotes(
  count: number,
  queryCount: number,
): { notes: Note[]; queries: string[] } {
  const random = xoroshiro128plus(1);
  const between = (least: number, most: number): number => uniformInt(random, least, most);
  const syllable = (): string => SYLLABLES[between(0, SYLLABLES.length - 1)] ?? '';
  const vocabulary = Array.from({ length: VOCABULARY }, () =>
    Array.from({ length: between(2, 4) }, syllable).join(''),
  );
  const word = (): string | undefined =>
    vocabulary[Math.floor(VOCABULARY ** (between(0, 999_999) / 1_000_000)) - 1];
  const words = (length: number): string => Array.from({ length }, word).join(' ');

  const notes = Array.from({ length: count }, (_, index) => ({
    source: `${index}`,
    title: `${words(4)} ${index}`,
    content: words(between(40, 160)),
  }));
  const queries = Array.from({ length: queryCount }, () => {
    const text = notes[between(0, count - 1)]?.content.split(' ') ?? [];
    return text.splice(between(0, 30), between(1, 8)).join(' ');
  });
  return { notes, queries };
}
