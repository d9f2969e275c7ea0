import { leadWithEmptySpread } from './quick-spreads';

it('rewrites each literal that adds to a leading spread, however nested', () => {
  expect(leadWithEmptySpread('x = { ...a, é: { ...b, ...c } }')).toBe(
    'x = { ...{}, ...a, é: { ...{}, ...b, ...c } }',
  );
});

it.each([
  'x = { ...a }',
  'x = { b, ...a }',
  'const { a, ...rest } = x',
  '({ ...rest } = x)',
  "x = '{ ...a, b }' // { ...a, b }",
])('leaves %s alone', (source) => {
  expect(leadWithEmptySpread(source)).toBe(source);
});
