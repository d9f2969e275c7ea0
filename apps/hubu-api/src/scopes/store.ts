import { BUILT_IN_SCOPES, type ExecutionScope } from '@hubu/contracts/hubu';
import { tables } from '../generated';
import type { Snapshot } from '../hubu';

export interface CatalogEntry {
  scope: ExecutionScope;
  position: bigint;
}

/** Registered scopes count up from 1, so these come after them in a list that runs newest first. */
const BUILT_IN_ENTRIES = BUILT_IN_SCOPES.map((scope, index) => ({
  scope,
  position: BigInt(-index),
}));

export async function readCatalog(
  { reader, documents }: Snapshot,
  ownerId: string,
  before: bigint,
  take: number,
): Promise<CatalogEntry[]> {
  const rows = await reader.select(
    tables.registeredScope,
    'WHERE "ownerId" = ? AND "sequence" < ? ORDER BY "sequence" DESC LIMIT ?',
    [ownerId, before, take],
  );
  await documents.load(rows.map((row) => row.documentId));
  return [
    ...rows.map((row) => ({
      scope: documents.get<ExecutionScope>(row.documentId),
      position: row.sequence,
    })),
    ...BUILT_IN_ENTRIES.filter((entry) => entry.position < before),
  ].slice(0, take);
}
