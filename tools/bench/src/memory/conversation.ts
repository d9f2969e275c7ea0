import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JudgedSet } from './judged-set';

/** A small, model-labelled set: a check that gains carry over from abstracts, and no more. */
export function readConversation(): JudgedSet {
  const text = readFileSync(join(__dirname, 'conversation.txt'), 'utf8');
  return {
    notes: [...text.matchAll(/^(\d+) (.+)$/gm)].map(([, source = '', content = '']) => ({
      source,
      title: `Note ${source}`,
      content,
    })),
    questions: [...text.matchAll(/^\? (.+) = (.+)$/gm)].map(([, query = '', sources = '']) => ({
      query,
      gains: new Map(sources.split(' ').map((source) => [source, 1])),
    })),
  };
}
