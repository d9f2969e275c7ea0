import { Refusal } from '@hubu/contracts';
import fc from 'fast-check';
import { createCursors } from '.';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const cursors = createCursors('one secret');
const binding = { owner: 'usr_a', kind: 'ledger', filters: { agent_id: 'agt_a', outcomes: ['x'] } };
const cursor = cursors.issue(binding, { before: 41 });

test('a position comes back exactly, from a URL-safe cursor', () => {
  const position = fc.tuple(
    fc.string({ unit: 'grapheme' }),
    fc.integer(),
    fc.bigInt(2n ** 53n, 2n ** 63n),
  );
  fc.assert(
    fc.property(position, (sent) => {
      const issued = cursors.issue(binding, sent);
      expect(encodeURIComponent(issued)).toBe(issued);
      expect(createCursors('one secret').read(binding, issued)).toEqual(sent);
    }),
  );
});

test('the order of filters, and unset ones, make no difference', () => {
  const filters = { status: undefined, outcomes: ['x'], agent_id: 'agt_a' };
  expect(cursors.read({ ...binding, filters }, cursor)).toEqual({ before: 41 });
});

test.each([
  ['owner', { owner: 'usr_b' }],
  ['kind', { kind: 'authorizations' }],
  ['filter value', { filters: { ...binding.filters, agent_id: 'agt_b' } }],
  ['set of filters', { filters: {} }],
  ['split of the same letters', { owner: 'usr_al', kind: 'edger' }],
])('another %s is refused', (_, change) => {
  expect(cursors.read({ ...binding, ...change }, cursor)).toBeInstanceOf(Refusal);
});

test('another secret is refused, under the name of the field', () => {
  expect(createCursors('another').read(binding, cursor, 'snapshot')).toMatchObject({
    code: 'invalid_query',
    message: expect.stringMatching(/^snapshot: /),
  });
});

test('every edit is refused', () => {
  fc.assert(
    fc.property(
      fc.nat(cursor.length),
      fc.nat(cursor.length),
      fc.string({ unit: 'binary', maxLength: 2 }),
      (at, cut, inserted) => {
        const edited = cursor.slice(0, at) + inserted + cursor.slice(at + cut);
        fc.pre(edited !== cursor);
        expect(cursors.read(binding, edited)).toBeInstanceOf(Refusal);
      },
    ),
  );
});
