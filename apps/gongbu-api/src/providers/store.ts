import type { Reader } from '@hubu/database';
import { tables, type Provider } from '../generated';

/** A provider has a row once the operator has changed it, whether it is now on or off. */
export function readProviderRows(reader: Reader): Promise<Provider[]> {
  return reader.select(tables.provider, 'ORDER BY "name"');
}
