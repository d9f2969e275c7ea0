import { judge, type Account } from './judge';

const estimate = { units: 4n, billed: 3n, wasServed: false };
const sound: Account = {
  name: 'scout',
  bills: [[5n], [5n], [7n], [], [3n]],
  acknowledged: [5n],
  posted: [5n, 5n],
  estimates: [estimate],
  doubts: [
    { claimId: 'unsent', heldUnits: 6n },
    { claimId: 'unanswered', heldUnits: 9n },
  ],
};

test('a charge that is not posted is owed on a claim that covers it', () => {
  expect(judge(sound)).toEqual({ violations: [], owed: new Map([['unanswered', 7n]]) });
});

test.each<[string, Partial<Account>]>([
  ['billed twice', { bills: [[5n, 5n], [7n], [3n]] }],
  ['acknowledged, but not in the ledger', { acknowledged: [5n, 7n] }],
  ['in the ledger, but not billed', { posted: [5n, 5n, 5n] }],
  ['estimated below the bill', { estimates: [{ ...estimate, units: 2n }] }],
  ['still an estimate', { estimates: [{ ...estimate, wasServed: true }] }],
  ['estimated, but not billed', { estimates: [estimate, { ...estimate, billed: undefined }] }],
  ['neither in the ledger nor listed', { doubts: sound.doubts.slice(0, 1) }],
])('finds what is %s', (wrong, change) => {
  expect(judge({ ...sound, ...change }).violations).toEqual([expect.stringContaining(wrong)]);
});
