import { invalidField, Refusal } from '@hubu/contracts';
import { MAX_CONTENT_LENGTH, type DocumentView } from '@hubu/contracts/engram';
import type { Reader } from '@hubu/database';
import { validate as isUuid } from 'uuid';
import { narrow, type Caller } from '../access/reach';
import { tables, type Document } from '../generated';
import type { ToolHandlers } from '../tool-handlers';
import { findDocument, findVersion } from './find';
import { DEFAULT_PAGE } from './read';
import { documentView } from './views';

/** Sorts after every id. */
const FROM_THE_TOP = 'g';

export const listDocuments: ToolHandlers['engram_list'] = async ({ database }, caller, input) => {
  const { limit = DEFAULT_PAGE, deleted = false, include_content, cursor } = input;
  if (cursor && !isUuid(cursor)) return invalidField('cursor', 'is not a next_cursor');

  return database.snapshot(async (reader) => {
    const place = await narrow(reader, caller, input);
    if (place instanceof Refusal) return place;
    const column = place.collections ? 'collectionId' : 'groupId';
    const pages = (place.collections ?? place.groups).map(({ id }) =>
      reader.select(
        tables.document,
        `WHERE "${column}" = ? AND "deleted" = ? AND "id" < ? ORDER BY "id" DESC LIMIT ?`,
        [id, deleted, cursor ?? FROM_THE_TOP, BigInt(limit + 1)],
      ),
    );
    const rows = (await Promise.all(pages)).flat();
    rows.sort((first, second) => (first.id < second.id ? 1 : -1));

    const documents: DocumentView[] = [];
    let length = 0;
    for (const row of rows.slice(0, limit)) {
      if (length >= MAX_CONTENT_LENGTH) break;
      const { content, ...view } = await describe(reader, caller, row);
      documents.push(include_content ? { ...view, content } : view);
      if (include_content) length += content.length;
    }
    const last = documents.length < rows.length ? documents.at(-1) : undefined;
    return { documents, next_cursor: last?.document_id ?? null };
  });
};

async function describe(
  reader: Reader,
  caller: Caller,
  document: Document,
): Promise<DocumentView & { content: string }> {
  const [found, head] = await Promise.all([
    findDocument(reader, caller, { document_id: document.id }),
    findVersion(reader, document, document.version),
  ]);
  if (found instanceof Refusal || head instanceof Refusal) throw new Error('a listed row is gone');
  return { ...documentView(found, head), content: head.content };
}
