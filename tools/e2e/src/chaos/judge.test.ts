import { judge, type Account } from './judge';

const sound: Account = {
  name: 'scout',
  bills: [[5n], [5n], [7n], []],
  acknowledged: [5n],
  posted: [5n, 5n],
  doubts: [
    { claimId: 'unsent', heldUnits: 6n },
    { claimId: 'unanswered', heldUnits: 9n },
  ],
};

test('a charge that is not posted is owed on a claim that covers it', () => {
  expect(judge(sound)).toEqual({ violations: [], owed: new Map([['unanswered', 7n]]) });
});

test.each<[string, Partial<Account>]>([
  ['billed twice', { bills: [[5n, 5n], [7n]] }],
  ['acknowledged, but not in the ledger', { acknowledged: [5n, 7n] }],
  ['in the ledger, but not billed', { posted: [5n, 5n, 5n] }],
  ['neither in the ledger nor listed', { doubts: sound.doubts.slice(0, 1) }],
])('finds what is %s', (wrong, change) => {
  expect(judge({ ...sound, ...change }).violations).toEqual([expect.stringContaining(wrong)]);
});
