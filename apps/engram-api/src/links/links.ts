import { invalidField, Refusal } from '@hubu/contracts';
import type { DocumentTarget, LinkedDocument, MemoryInput } from '@hubu/contracts/engram';
import type { Reader, Transaction } from '@hubu/database';
import type { Caller } from '../access/reach';
import { DELETED, findDocument, findWritable, type Found } from '../documents/find';
import type { Engram } from '../engram';
import { tables } from '../generated';
import type { ToolHandlers } from '../tool-handlers';

type Direction = 'out' | 'in' | 'both';

interface Walk {
  direction: Direction;
  relation: string | undefined;
}

const MAX_RESULTS = 200;
/** How many links a traversal reads at each depth. */
const MAX_LINKS_READ = 2000;
const DEFAULT_DEPTH = 2;

export const linkHandlers = {
  engram_link: ({ write }, caller, { weight = 1, ...ends }) =>
    write(async ({ transaction }) => {
      const { from_id: fromId, to_id: toId, relation } = ends;
      if (fromId === toId) return invalidField('to_id', 'must be another document');
      const removed = await removeLink(transaction, caller, ends);
      if (removed instanceof Refusal) return removed;
      await transaction.insert(tables.link, [{ fromId, toId, relation, weight }]);
      return { ...ends, weight };
    }),

  engram_unlink: ({ write }, caller, ends) =>
    write(({ transaction }) => removeLink(transaction, caller, ends)),

  async engram_neighbors(engram, caller, { direction = 'both', relation, ...target }) {
    const start = await findLive(engram.database.reader, caller, target);
    if (start instanceof Refusal) return start;
    const walk = { direction, relation };
    const found = await linked(engram, caller, [start.document.id], walk, MAX_RESULTS + 1);
    return { neighbors: found.slice(0, MAX_RESULTS), truncated: found.length > MAX_RESULTS };
  },

  async engram_traverse(engram, caller, input) {
    const { start_id, max_depth = DEFAULT_DEPTH, direction = 'out', relation } = input;
    const start = await findLive(engram.database.reader, caller, { document_id: start_id });
    if (start instanceof Refusal) return start;

    const seen = new Set([start_id]);
    const documents = [];
    let frontier = [start_id];
    let truncated = false;
    for (let depth = 1; depth <= max_depth && frontier.length > 0; depth++) {
      const found = await linked(engram, caller, frontier, { direction, relation }, MAX_LINKS_READ);
      truncated ||= found.length >= MAX_LINKS_READ;
      frontier = [];
      for (const next of found) {
        if (seen.has(next.document_id)) continue;
        if (documents.length === MAX_RESULTS) return { documents, truncated: true };
        seen.add(next.document_id);
        frontier.push(next.document_id);
        documents.push({ ...next, depth });
      }
    }
    return { documents, truncated };
  },
} satisfies Partial<ToolHandlers>;

async function findLive(
  reader: Reader,
  caller: Caller,
  target: DocumentTarget,
  find = findDocument,
): Promise<Found | Refusal> {
  const found = await find(reader, caller, target);
  return found instanceof Refusal || !found.document.deleted ? found : DELETED;
}

/** A link belongs to the document that it leaves. Its other end need only be readable. */
async function removeLink(
  transaction: Transaction,
  caller: Caller,
  { from_id, to_id, relation }: MemoryInput<'engram_unlink'>,
): Promise<{ removed: boolean } | Refusal> {
  const from = await findLive(transaction, caller, { document_id: from_id }, findWritable);
  if (from instanceof Refusal) return from;
  const to = await findLive(transaction, caller, { document_id: to_id });
  if (to instanceof Refusal) return to;
  const removed = await transaction.execute(
    'DELETE FROM "Link" WHERE "fromId" = ? AND "toId" = ? AND "relation" = ?',
    [from_id, to_id, relation],
  );
  return { removed: removed > 0 };
}

/** Links to what is out of reach are left out by the query, so they fill no page and no count. */
async function linked(
  { database }: Engram,
  { reach }: Caller,
  ids: readonly string[],
  { direction, relation }: Walk,
  limit: number,
): Promise<LinkedDocument[]> {
  const marks = (values: readonly unknown[]): string => values.map(() => '?').join();
  const groupIds = [...reach.keys()];
  const follow = (near: string, far: string): Promise<LinkedDocument[]> =>
    database.reader.query<LinkedDocument>(
      `SELECT "fromId" AS "from_id", "toId" AS "to_id", "relation", "weight", "title",
        far."id" AS "document_id", "Group"."name" AS "group", "Collection"."name" AS "namespace_name"
      FROM "Link" CROSS JOIN "Document" AS far CROSS JOIN "Group" CROSS JOIN "Collection"
      WHERE "${near}" IN (${marks(ids)}) AND "relation" = coalesce(?, "relation")
        AND far."id" = "${far}" AND NOT "deleted" AND far."groupId" IN (${marks(groupIds)})
        AND "Group"."id" = far."groupId" AND "Collection"."id" = far."collectionId"
      ORDER BY "weight" DESC, far."id", "relation" LIMIT ?`,
      [...ids, relation ?? null, ...groupIds, BigInt(limit)],
    );
  const found = await Promise.all([
    direction === 'in' ? [] : follow('fromId', 'toId'),
    direction === 'out' ? [] : follow('toId', 'fromId'),
  ]);
  return found.flat().sort((first, second) => second.weight - first.weight);
}
