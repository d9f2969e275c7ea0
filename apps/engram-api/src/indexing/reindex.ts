import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { repeat } from '@hubu/service';
import {
  embeddedText,
  EmbedderFault,
  type Embedder,
  type Embedding,
  type Urgency,
} from '../embedding/embedder';
import type { Engram } from '../engram';
import { tables } from '../generated';
import { readWaiting, storeVectors } from './store-vectors';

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

/** False when the embedder fails. */
async function catchUp(engram: Engram, signal: AbortSignal): Promise<boolean> {
  const { database, embedder } = engram;
  const urgency = { waiting: false, signal } as const;
  if ((!embedder.id || embedder.fault) && !(await answers(embedder, urgency))) return false;

  while (!signal.aborted) {
    const { id = '' } = embedder;
    const chunks = await readWaiting(database.reader, id);
    if (chunks.length === 0) break;
    const keys = [...new Set(chunks.map(({ documentId }) => documentId))].map((key) => [key]);
    const documents = await database.reader.find(tables.document, ['id'], keys);
    const titles = new Map(documents.map((document) => [document.id, document.title]));
    const texts = chunks.map((chunk) => embeddedText(titles.get(chunk.documentId) ?? '', chunk));

    const embeddings = await embedAll(embedder, texts, urgency);
    if (embeddings instanceof EmbedderFault) return false;
    await storeVectors(engram, chunks, embeddings, id);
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
