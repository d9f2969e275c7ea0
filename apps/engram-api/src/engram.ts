import type { Database } from '@hubu/database';
import type { Logger } from '@hubu/service';
import type { Embedder } from './embedding/embedder';
import type { PrismaClient } from './generated';
import type { SearchIndex } from './indexing/search-index';
import type { Write } from './writer';

/** What the features are given. */
export interface Engram {
  database: Database<PrismaClient>;
  write: Write;
  index: SearchIndex;
  embedder: Embedder;
  logger: Logger;
}
