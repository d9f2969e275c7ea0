import type { Executor } from '@hubu/executor';
import type { Logger, Vault } from '@hubu/service';
import type { Config } from '../config';
import type { PriceBook } from '../prices/price-book';
import type { ProvisionalCalls } from '../prices/provisional-calls';
import type { InFlight } from './admission/in-flight';
import type { KnownKeys } from './admission/known-keys';
import type { StoredFiles } from './admission/stored-files';
import type { StoredObjects } from './admission/stored-objects';
import type { KeptBodies } from './upstream/kept-bodies';
import type { Transport } from './upstream/transport';
import type { Upstreams } from './upstream/upstreams';

/** What the model routes work with. */
export interface Meter {
  config: Config;
  logger: Logger;
  publicUrl(): string;
  vault: Vault;
  prices: PriceBook;
  provisionalCalls: ProvisionalCalls;
  executor: Executor;
  upstreams: Upstreams;
  transport: Transport;
  storedObjects: StoredObjects;
  storedFiles: StoredFiles;
  inFlight: InFlight;
  knownKeys: KnownKeys;
  keptBodies: KeptBodies;
}
