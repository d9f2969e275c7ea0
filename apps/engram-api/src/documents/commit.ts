import { hash } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { tables, type Collection, type Document, type Token, type Version } from '../generated';
import type { PreparedChunk } from '../indexing/prepare-chunks';
import { addChunks, removeChunks, type IndexParts } from '../indexing/store-chunks';
import { MAX_PASSAGES } from '../text/passages';
import type { Turn } from '../writer';

export type Text = Pick<Version, 'title' | 'kind' | 'content'>;

export interface Change {
  /** The document as it stands in this transaction; absent for a new one. */
  before?: Document | undefined;
  action: Version['action'];
  text: Text;
  chunks: readonly PreparedChunk[];
  source?: string;
}

export const DEFAULT_KIND = 'note';

const SHA_LENGTH = 40;
const HEAD_COLUMNS = [
  'version',
  'commitSha',
  'title',
  'digest',
  'deleted',
  'source',
  'sourceDigest',
  'firstChunkId',
  'chunkCount',
] as const;

export function digestOf({ title, kind, content }: Text): string {
  return hash('sha256', `${title}\0${kind}\0${content}`, 'base64url');
}

/**
 * The one way that documents change: each gets a new version, and its chunks are replaced in the
 * same transaction. Gives them as they now stand.
 */
export async function commit(
  parts: IndexParts,
  turn: Turn,
  { author, collection }: { author: Token; collection: Collection },
  changes: readonly Change[],
): Promise<Document[]> {
  const { transaction } = turn;
  const made = changes.map((change) => ({ ...change, ...apply(change, author, collection, turn) }));
  const created = made.filter(({ before }) => !before).map(({ document }) => document);
  const changed = made.filter(({ before }) => before).map(({ document }) => document);
  const replaced = made.flatMap(({ before }) => before ?? []);
  const versions = made.map(({ version }) => version);

  await transaction.insert(tables.document, created);
  await transaction.update(tables.document, changed, HEAD_COLUMNS);
  await transaction.insert(tables.version, versions);
  await removeChunks(parts, transaction, replaced);
  await addChunks(parts, transaction, made);
  return made.map(({ document }) => document);
}

function apply(
  { before, action, text, chunks, source }: Change,
  { memberId, memberName, agentId }: Token,
  collection: Collection,
  { nextNumber }: Turn,
): { document: Document; version: Version } {
  const id = before?.id ?? uuid();
  const number = (before?.version ?? 0) + 1;
  const digest = digestOf(text);
  const facts = { documentId: id, number, action, memberId, agentId, createdAt: new Date() };
  const covered = JSON.stringify([before?.commitSha, facts, digest]);
  const commitSha = hash('sha256', covered).slice(0, SHA_LENGTH);
  const { title, kind, content } = text;
  return {
    version: { ...facts, commitSha, memberName, title, kind, content },
    document: {
      id,
      groupId: collection.groupId,
      collectionId: collection.id,
      version: number,
      commitSha,
      title,
      digest,
      deleted: action === 'delete',
      source: source ?? before?.source ?? null,
      sourceDigest: source === undefined ? (before?.sourceDigest ?? null) : digest,
      firstChunkId: nextNumber() * BigInt(MAX_PASSAGES),
      chunkCount: chunks.length,
    },
  };
}
