import { slicesOf, type Transaction } from '@hubu/database';
import { sketchOf } from '../embedding/vectors';
import { tables } from '../generated';
import { bagOf, tokensOf } from './impacts';
import type { SearchIndex } from './search-index';

/** Fills an empty index from the chunks, which hold their terms and vectors. It embeds nothing. */
export async function rebuildIndex(index: SearchIndex, transaction: Transaction): Promise<void> {
  for await (const chunks of slicesOf(transaction, tables.chunk)) {
    const texts = chunks.map((chunk) => ({ id: chunk.id, tokens: tokensOf(chunk, bagOf(chunk)) }));
    const sketches = chunks.flatMap(({ id, groupId, collectionId, vector }) =>
      vector ? [{ id, groupId, collectionId, sketch: sketchOf(Int8Array.from(vector)) }] : [],
    );
    await index.addText(transaction, texts);
    await index.addSketches(transaction, sketches);
  }
}
