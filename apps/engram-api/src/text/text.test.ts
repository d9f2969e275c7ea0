import fc from 'fast-check';
import { MAX_PASSAGE_LENGTH, MAX_PASSAGES, passagesOf } from './passages';
import { queryWordsOf, termsOf } from './terms';

describe('passages', () => {
  it('follow headings, but not those in code', () => {
    const text =
      '# Run\r\nintro\n## Build\n```sh\n# not a heading\n```\n## Empty\n\nShip\n====\nlast';
    expect(passagesOf(text)).toEqual([
      { heading: 'Run', content: 'intro' },
      { heading: 'Run > Build', content: '```sh\n# not a heading\n```' },
      { heading: 'Run > Empty', content: 'Empty' },
      { heading: 'Ship', content: 'last' },
    ]);
  });

  it('lose no text, split no character and stay short', () => {
    const piece = fc.constantFrom('word ', 'x'.repeat(700), '😀'.repeat(450), '\n\n', '. ', '文。');
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), (pieces) => {
        const parts = passagesOf(pieces.join('')).map(({ content }) => content);
        expect(parts.join('').replace(/\s/g, '')).toBe(pieces.join('').replace(/\s/g, ''));
        expect(parts.every((part) => part.isWellFormed())).toBe(true);
        expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(
          MAX_PASSAGE_LENGTH,
        );
      }),
      { seed: 1 },
    );
  });

  it('are bounded in number, whatever the document', () => {
    const worst = '# a\n'.repeat(2500) + `${'😀'.repeat(600)}\n\n`.repeat(800);
    expect(passagesOf(worst).length).toBeLessThanOrEqual(MAX_PASSAGES);
  });
});

describe('terms', () => {
  it.each([
    ['Café STRAẞE', 'cafe strasse'],
    ['ＡＰＩ１', 'api1'],
    ['Łódź Đà Tromsø ışık', 'lodz da tromso ISIK'],
    ['שָׁלוֹם', 'שלום'],
    ['أَحْمـد ٢٠', 'احمد ٢٠'],
    ['she bought houses', 'she buys house'],
    ['\x1b[32mpassed\x1b[0m', 'passed'],
    ['snake_case-name', 'snake case name'],
  ])('of %s are those of %s', (first, second) => expect(termsOf(first)).toEqual(termsOf(second)));

  it('keep C, C++ and C# apart, and split a script that has no spaces', () => {
    expect(termsOf('C, C++ or C#')).toEqual(['c', 'c++', 'or', 'c#']);
    expect(termsOf('用Redis缓存')).toEqual(['用', 'redi', '缓', '存', '缓存']);
  });

  it('of a query leave out stop words, unless they are an acronym or all that there is', () => {
    expect(queryWordsOf('what is the IT budget')).toEqual(['it', 'budget']);
    expect(queryWordsOf('to be or not')).toEqual(['to', 'be', 'or', 'not']);
  });

  it("never hold what either engine's query syntax reads", () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), fc.string(), (wide, narrow) => {
        expect(termsOf(wide + narrow).join('')).not.toMatch(/[\s'"\\:&|!()*]/);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
