import { Refusal } from '@hubu/contracts';
import { SHARED_GROUP, START_HERE_COLLECTION } from '@hubu/contracts/engram';
import { withReach } from '../access/reach';
import type { Engram } from '../engram';
import type { Token } from '../generated';
import { listDocuments } from './list';

/** Nothing if there is none, or the caller does not reach the shared group. */
export async function readStartHere(engram: Engram, token: Token): Promise<string | null> {
  const page = await listDocuments(engram, await withReach(engram.database.reader, token), {
    group: SHARED_GROUP,
    collection: START_HERE_COLLECTION,
    include_content: true,
    limit: 1,
  });
  return page instanceof Refusal ? null : (page.documents[0]?.content ?? null);
}
