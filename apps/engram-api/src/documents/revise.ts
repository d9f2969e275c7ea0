import { Refusal } from '@hubu/contracts';
import type { DocumentTarget, SavedDocument } from '@hubu/contracts/engram';
import type { Caller } from '../access/reach';
import type { Engram } from '../engram';
import { tables, type Document, type Version } from '../generated';
import { prepareChunks } from '../indexing/prepare-chunks';
import type { ToolHandlers } from '../tool-handlers';
import { commit, digestOf, type Text } from './commit';
import { DELETED, findVersion, findWritable, NOT_FOUND } from './find';
import { savedView } from './views';

export const revisionHandlers = {
  engram_update: (engram, caller, input) =>
    revise(engram, caller, input, 'update', async (document, head) => {
      const { title = head.title, kind = head.kind, content } = input;
      return document.deleted ? DELETED : { title, kind, content };
    }),

  engram_delete: (engram, caller, input) =>
    revise(engram, caller, input, 'delete', async (_, head) => ({ ...head, content: '' })),

  engram_restore: (engram, caller, input) =>
    revise(engram, caller, input, 'restore', async (document) => {
      const lastKept = document.deleted ? document.version - 1 : document.version;
      const { reader } = engram.database;
      const version = await findVersion(reader, document, input.commit_sha ?? lastKept);
      return version instanceof Refusal || version.action !== 'delete'
        ? version
        : new Refusal('invalid_request', 'commit_sha: is a delete; name a version with content');
    }),
} satisfies Partial<ToolHandlers>;

/**
 * Adds a version on top of the one expected. A caller who names none expects the one that was
 * newest when the call arrived, so of two changes that overlap, one is refused.
 */
async function revise(
  engram: Engram,
  author: Caller,
  input: DocumentTarget & { expected_commit_sha?: string | undefined },
  action: Version['action'],
  nextText: (document: Document, head: Version) => Promise<Text | Refusal>,
): Promise<SavedDocument | Refusal> {
  const { reader } = engram.database;
  const found = await findWritable(reader, author, input);
  if (found instanceof Refusal) return found;
  const { document: seen, collection } = found;
  if (!seen.commitSha.startsWith(input.expected_commit_sha ?? '')) return conflict(seen);

  const head = await findVersion(reader, seen, seen.version);
  if (head instanceof Refusal) return NOT_FOUND;
  const text = await nextText(seen, head);
  if (text instanceof Refusal) return text;
  if (digestOf(text) === seen.digest) return savedView(seen, { noop: true });
  const [chunks = []] = action === 'delete' ? [] : await prepareChunks(engram.embedder, [text]);

  return engram.write(async (turn) => {
    const [before] = await turn.transaction.find(tables.document, ['id'], [[seen.id]]);
    if (!before) return NOT_FOUND;
    if (before.version !== seen.version) return conflict(before);
    const change = { before, action, text, chunks };
    const [document = before] = await commit(engram, turn, { author, collection }, [change]);
    return savedView(document, { replaced: head });
  });
}

function conflict({ commitSha }: Document): Refusal {
  return new Refusal(
    'conflict',
    'the document has a newer version, so nothing changed; read it, merge, and send that with ' +
      'its commit_sha as expected_commit_sha',
    { current_commit_sha: commitSha },
  );
}
