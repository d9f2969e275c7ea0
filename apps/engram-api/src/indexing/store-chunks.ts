import type { Transaction } from '@hubu/database';
import type { Embedding } from '../embedding/embedder';
import { sketchOf, toBytes } from '../embedding/vectors';
import { tables, type Chunk, type Document } from '../generated';
import { bagOf, tokensOf } from './impacts';
import type { PreparedChunk } from './prepare-chunks';
import type { SearchIndex, SketchEntry, TextEntry } from './search-index';

const ADD_TERM_COUNTS = {
  sqlite: 'SELECT ?, "key", "value" FROM json_each(?) WHERE true',
  postgresql: 'SELECT ?::int8, "key", "value"::int4 FROM json_each_text(?::json)',
};
/** `OFFSET 0` makes PostgreSQL look each term up, and not compare it with all of the group's. */
const DROP_UNUSED_TERMS = {
  sqlite: `DELETE FROM "TermCount"
    WHERE "term" IN (SELECT "key" FROM json_each(?)) AND "groupId" = ? AND "chunks" = 0`,
  postgresql: `DELETE FROM "TermCount" WHERE ctid = ANY(ARRAY(
    SELECT unused.ctid FROM json_object_keys(?::json) AS named, LATERAL (
      SELECT ctid FROM "TermCount" WHERE "term" = named AND "groupId" = ? AND "chunks" = 0 OFFSET 0
    ) AS unused))`,
};

export interface IndexParts {
  index: SearchIndex;
  database: { engine: keyof typeof ADD_TERM_COUNTS };
}

/** Makes documents searchable. They are all of one collection, and have no chunks now. */
export async function addChunks(
  parts: IndexParts,
  transaction: Transaction,
  documents: readonly { document: Document; chunks: readonly PreparedChunk[] }[],
): Promise<void> {
  const rows: Chunk[] = [];
  const sketches: SketchEntry[] = [];
  for (const { document, chunks } of documents) {
    const { id: documentId, groupId, collectionId, firstChunkId } = document;
    chunks.forEach(({ embedding, ...text }, position) => {
      const place = { id: firstChunkId + BigInt(position), groupId, collectionId };
      rows.push({ ...place, documentId, ...text, ...vectorColumns(embedding) });
      if (embedding) sketches.push({ ...place, sketch: sketchOf(embedding.vector) });
    });
  }
  await transaction.insert(tables.chunk, rows);
  await parts.index.addSketches(transaction, sketches);
  await parts.index.addText(transaction, await tally(parts, transaction, rows, 1));
}

/** Takes documents of one collection out of every index. */
export async function removeChunks(
  parts: IndexParts,
  transaction: Transaction,
  documents: readonly Document[],
): Promise<void> {
  const rows: Chunk[] = [];
  for (const { firstChunkId, chunkCount } of documents) {
    const range = [firstChunkId, firstChunkId + BigInt(chunkCount)];
    rows.push(...(await transaction.select(tables.chunk, 'WHERE "id" >= ? AND "id" < ?', range)));
    await transaction.execute('DELETE FROM "Chunk" WHERE "id" >= ? AND "id" < ?', range);
  }
  if (rows.length === 0) return;
  await parts.index.removeText(transaction, await tally(parts, transaction, rows, -1));
  await parts.index.removeSketches(
    transaction,
    rows.map(({ id }) => id),
  );
}

export function vectorColumns(embedding?: Embedding): Pick<Chunk, 'embedder' | 'vector'> {
  return {
    embedder: embedding?.embedder ?? '',
    vector: embedding ? toBytes(embedding.vector) : null,
  };
}

/** Counts chunks into or out of the statistics, and gives their entries for the full-text index. */
async function tally(
  { database: { engine } }: IndexParts,
  transaction: Transaction,
  rows: readonly Chunk[],
  sign: 1 | -1,
): Promise<TextEntry[]> {
  const [first] = rows;
  if (!first) return [];
  const termCounts = new Map<string, number>();
  let length = 0;
  const entries = rows.map((row) => {
    const bag = bagOf(row);
    length += bag.length;
    for (const term of bag.frequencies.keys()) {
      termCounts.set(term, (termCounts.get(term) ?? 0) + sign);
    }
    return { id: row.id, tokens: tokensOf(row, bag) };
  });

  const changes = JSON.stringify(Object.fromEntries(termCounts));
  await transaction.execute(
    `INSERT INTO "TermCount" ("groupId", "term", "chunks") ${ADD_TERM_COUNTS[engine]}
    ON CONFLICT ("groupId", "term") DO UPDATE SET "chunks" = "TermCount"."chunks" + excluded."chunks"`,
    [first.groupId, changes],
  );
  if (sign < 0) await transaction.execute(DROP_UNUSED_TERMS[engine], [changes, first.groupId]);

  const sizes = [sign * new Set(rows.map((row) => row.documentId)).size, sign * rows.length];
  const grow = '"documentCount" = "documentCount" + ?, "chunkCount" = "chunkCount" + ?';
  await transaction.execute(
    `UPDATE "Group" SET ${grow}, "termCount" = "termCount" + ? WHERE "id" = ?`,
    [...sizes, sign * length, first.groupId],
  );
  await transaction.execute(`UPDATE "Collection" SET ${grow} WHERE "id" = ?`, [
    ...sizes,
    first.collectionId,
  ]);
  return entries;
}
