import type { Driver } from '@hubu/database';
import { doubtUnfinished } from '@hubu/executor';
import { tables } from '../generated';

export function markRestored(database: Driver): Promise<void> {
  return database.transact(async (transaction) => {
    await doubtUnfinished(transaction, tables.attempt);
    await doubtUnfinished(transaction, tables.modelCall);
  });
}
