import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Reader } from '@hubu/database';
import { repeat } from '@hubu/service';
import {
  embeddedText,
  EmbedderFault,
  EMBEDDING_BATCH,
  type Embedder,
  type Embedding,
  type Urgency,
} from '../embedding/embedder';
import { sketchOf } from '../embedding/vectors';
import type { Engram } from '../engram';
import { tables, type Chunk } from '../generated';
import { vectorColumns } from './store-chunks';

const PAUSE_MS = 500;
const MAX_BACKOFF_MS = 30_000;
const PROBE = 'ready';
/** A text that the model refuses is tried at these shares of its length. */
const SHORTENINGS = [1, 1 / 2, 1 / 4, 1 / 8];

/** Embeds, in the background, every chunk whose vector is missing or is another embedder's. */
export function startReindexing(engram: Engram): () => Promise<void> {
  let failures = 0;
  return repeat({ name: 'embedding', pauseMs: PAUSE_MS, logger: engram.logger }, async (signal) => {
    failures = (await catchUp(engram, signal)) ? 0 : failures + 1;
    if (failures === 0) return;
    const backoffMs = Math.min(MAX_BACKOFF_MS, 100 * 2 ** failures);
    await sleep(backoffMs, undefined, { signal }).catch(() => undefined);
  });
}

export async function countWaiting(reader: Reader, embedderId = ' '): Promise<number> {
  const sides = await waiting((other) =>
    reader.query<{ count: bigint }>(`SELECT count(*) AS "count" FROM "Chunk" WHERE ${other}`, [
      embedderId,
    ]),
  );
  return sides.reduce((sum, { count }) => sum + Number(count), 0);
}

export async function anyWaiting(
  reader: Reader,
  embedderId: string,
  groupIds: readonly bigint[],
): Promise<boolean> {
  if (groupIds.length === 0) return false;
  // `+ 0` keeps the planner from reading all of a group's chunks instead.
  const inGroups = `"groupId" + 0 IN (${groupIds.map(() => '?').join()})`;
  const found = await waiting((other) =>
    reader.query(`SELECT 1 FROM "Chunk" WHERE ${other} AND ${inGroups} LIMIT 1`, [
      embedderId,
      ...groupIds,
    ]),
  );
  return found.length > 0;
}

/** Asks for each side of the present embedder. Unlike `<>` or `OR`, a range always uses the index. */
async function waiting<Row>(ask: (condition: string) => Promise<Row[]>): Promise<Row[]> {
  return (await Promise.all(['"embedder" < ?', '"embedder" > ?'].map(ask))).flat();
}

/** False when the embedder fails. */
async function catchUp(engram: Engram, signal: AbortSignal): Promise<boolean> {
  const { database, embedder } = engram;
  const urgency = { waiting: false, signal } as const;
  if ((!embedder.id || embedder.fault) && !(await answers(embedder, urgency))) return false;

  while (!signal.aborted) {
    const { id = '' } = embedder;
    const found = await waiting((other) =>
      database.reader.select(tables.chunk, `WHERE ${other} LIMIT ${EMBEDDING_BATCH}`, [id]),
    );
    const chunks = found.slice(0, EMBEDDING_BATCH);
    if (chunks.length === 0) break;
    const keys = [...new Set(chunks.map(({ documentId }) => documentId))].map((key) => [key]);
    const documents = await database.reader.find(tables.document, ['id'], keys);
    const titles = new Map(documents.map((document) => [document.id, document.title]));
    const texts = chunks.map((chunk) => embeddedText(titles.get(chunk.documentId) ?? '', chunk));

    const embeddings = await embedAll(embedder, texts, urgency);
    if (embeddings instanceof EmbedderFault) return false;
    await store(engram, chunks, embeddings, id);
    await nextTurn();
  }
  return true;
}

async function answers(embedder: Embedder, urgency: Urgency): Promise<boolean> {
  return !((await embedder.embed([PROBE], urgency)) instanceof EmbedderFault);
}

/** One text that the model refuses must not hold up the rest, so it is given no vector. */
async function embedAll(
  embedder: Embedder,
  texts: readonly string[],
  urgency: Urgency,
): Promise<(Embedding | undefined)[] | EmbedderFault> {
  const together = await embedder.embed(texts, urgency);
  if (!(together instanceof EmbedderFault) || !together.refusedInput) return together;

  const embeddings: (Embedding | undefined)[] = [];
  for (const text of texts) {
    let alone: Embedding[] | EmbedderFault = together;
    for (const share of SHORTENINGS) {
      if (!(alone instanceof EmbedderFault) || !alone.refusedInput) break;
      const start = text.slice(0, Math.ceil(text.length * share)).toWellFormed();
      alone = await embedder.embed([start], urgency);
    }
    if (!(alone instanceof EmbedderFault)) embeddings.push(alone[0]);
    else if (alone.refusedInput && (await answers(embedder, urgency))) embeddings.push(undefined);
    else return alone;
  }
  return embeddings;
}

function store(
  { index, write }: Engram,
  chunks: readonly Chunk[],
  embeddings: readonly (Embedding | undefined)[],
  embedderId: string,
): Promise<void> {
  return write(async ({ transaction }) => {
    const sketches = [];
    for (const [position, { id, groupId, collectionId }] of chunks.entries()) {
      const embedding = embeddings[position];
      const { embedder, vector } = vectorColumns(embedding);
      // An id is never used again, so a chunk that was replaced meanwhile is simply not there.
      const changed = await transaction.execute(
        'UPDATE "Chunk" SET "embedder" = ?, "vector" = ? WHERE "id" = ?',
        [embedder || embedderId, vector, id],
      );
      if (changed && embedding) {
        sketches.push({ id, groupId, collectionId, sketch: sketchOf(embedding.vector) });
      }
    }
    const ids = chunks.map(({ id }) => id);
    await index.removeSketches(transaction, ids);
    await index.addSketches(transaction, sketches);
  });
}
