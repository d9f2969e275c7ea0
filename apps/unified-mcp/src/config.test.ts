import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { settings } from './config';

it('documents every setting, and no other', () => {
  const page = readFileSync(resolve(__dirname, '../../../docs/operating/unified-mcp.md'), 'utf8');
  const documented = [...page.matchAll(/^\| `(\w+)`/gm)].map(([, name]) => `UNIFIED_MCP_${name}`);
  expect(documented.sort()).toEqual(Object.keys(settings.shape).sort());
});
