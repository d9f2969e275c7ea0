import { readdirSync, readFileSync } from 'node:fs';
import { packagesLoadedBy } from './loaded-packages';

test('the package depends on exactly what its programs load', () => {
  const programs = readdirSync('apps').filter((app) => app !== 'console');
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(new Set(programs.flatMap(packagesLoadedBy))).toEqual(new Set(Object.keys(dependencies)));
});
