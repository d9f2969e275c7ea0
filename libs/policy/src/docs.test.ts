import { readFileSync } from 'node:fs';
import { parsePolicy } from '.';

it('accepts every policy that its reference page shows', () => {
  const page = readFileSync('docs/reference/policy-language.md', 'utf8');
  const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text = '']) => text);
  expect(examples).not.toEqual([]);
  for (const example of examples) expect(parsePolicy(example)).toMatchObject({ warnings: [] });
});
