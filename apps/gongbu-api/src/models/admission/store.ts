import type { Driver } from '@hubu/database';

export function deleteStoredObjects(database: Driver, createdBefore: Date): Promise<number> {
  const sql = 'DELETE FROM "StoredObject" WHERE "createdAt" < ?';
  return database.transact((transaction) => transaction.execute(sql, [createdBefore]));
}
