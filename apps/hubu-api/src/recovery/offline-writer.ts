import type { Driver } from '@hubu/database';
import { EMPTY_COMMAND } from '../books/command';
import { createDocumentCache } from '../books/documents';
import { systemSources } from '../books/ids';
import { createWriter, type Writer } from '../books/writer';

/** It does no catching up: a hold that seems to have run out may have been claimed in the gap. */
export function offlineWriter(database: Driver): Writer {
  const documentCache = createDocumentCache();
  return createWriter({ database, documentCache, sources: systemSources, catchUp: EMPTY_COMMAND });
}
