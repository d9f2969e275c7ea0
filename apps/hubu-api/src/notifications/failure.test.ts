import { failureOf } from './failure';

const NOW = new Date('2030-01-31T09:00:00Z');

it.each([
  [503, '120', 120],
  [429, ' 0 ', 0],
  [503, 'Thu, 31 Jan 2030 09:05:00 GMT', 300],
  [503, 'Thu, 31 Jan 2030 08:00:00 GMT', undefined],
  [503, '99999999999999999999', 86_400],
  [503, '-5', undefined],
  [500, undefined, undefined],
  [429, 'soon', 10],
  [502, undefined, 10],
  [504, '', 10],
])('%s with Retry-After %j pauses a webhook for %s seconds', (status, header, pauseSeconds) => {
  expect(failureOf(status, header, NOW)).toEqual({ error: `answered ${status}`, pauseSeconds });
});
