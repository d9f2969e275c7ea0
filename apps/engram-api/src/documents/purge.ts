import { Refusal } from '@hubu/contracts';
import { removeChunks } from '../indexing/store-chunks';
import type { ToolHandlers } from '../tool-handlers';
import { findWritable } from './find';
import { deleteDocument } from './store';

export const purgeDocument: ToolHandlers['engram_purge'] = async (engram, caller, target) => {
  const purged = await engram.write(async ({ transaction }) => {
    const found = await findWritable(transaction, caller, target);
    if (found instanceof Refusal) return found;
    const { document } = found;
    await removeChunks(engram, transaction, [document]);
    await deleteDocument(transaction, document);
    return { document_id: document.id, purged_versions: document.version };
  });
  if (!(purged instanceof Refusal)) await engram.database.reclaim();
  return purged;
};
