import { createCursors } from '@hubu/cursor';
import { openDatabase } from '@hubu/database';
import { createVault } from '@hubu/service';
import { createDocumentCache } from './books/documents';
import type { Sources } from './books/ids';
import { createWriter } from './books/writer';
import type { Config } from './config';
import { schema } from './generated';
import type { Hubu } from './hubu';
import { Sender } from './notifications/sender';
import { prepareInstallation } from './owners/first-start';
import { lapseWhatIsDue } from './spend/lapse';

export async function openHubu(
  config: Omit<Config, 'bind' | 'secrets' | 'sourceCommit' | 'logLevel'>,
  sources: Sources,
): Promise<Hubu> {
  const database = await openDatabase(config.databaseUrl, schema);
  const documentCache = createDocumentCache();
  return {
    database,
    documentCache,
    sources,
    writer: createWriter({ database, documentCache, sources, catchUp: lapseWhatIsDue }),
    cursors: createCursors(await prepareInstallation(database, sources)),
    sender: new Sender(createVault(config.vaultKey), config.webhookHosts),
    leases: config.leases,
    approvalTtlSeconds: config.approvalTtlSeconds,
  };
}
