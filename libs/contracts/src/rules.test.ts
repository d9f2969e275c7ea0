import { parseJson } from '@hubu/json';
import { isSentObject } from './rules';

it('takes only a JSON object for one, however a number is held', () => {
  const sent = parseJson('[{}, [], null, 1e999, 0.10000000000000000001, 99999999999999999999]');
  expect(sent.map(isSentObject)).toEqual([true, false, false, false, false, false]);
});
