import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { memoryTools } from '@hubu/contracts/engram';
import { readConfig } from '@hubu/service';
import { settings } from './config';

function firstColumn(page: string, pattern: RegExp) {
  const text = readFileSync(resolve(__dirname, '../../../docs', page), 'utf8');
  return [...text.matchAll(pattern)].map(([, name]) => name).sort();
}

it('documents every tool, and no other', () => {
  expect(firstColumn('reference/memory-tools.md', /^\| `(engram_\w+)`/gm)).toEqual(
    Object.keys(memoryTools).sort(),
  );
});

it('refuses an endpoint without a model', () => {
  const env = { ENGRAM_EMBEDDINGS_URL: 'http://127.0.0.1:11434/v1' };
  expect(() => readConfig(settings, env)).toThrow('ENGRAM_EMBEDDINGS_MODEL');
});
