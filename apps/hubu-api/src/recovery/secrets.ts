import type { Driver } from '@hubu/database';
import { removeWebhook } from '../notifications/webhooks';
import { tables } from '../generated';
import { CURSOR_SECRET } from '../owners/first-start';
import { offlineWriter } from './offline-writer';

/** The next start makes another secret for cursors, and those of the lost time then fail. */
export async function hideSecrets(database: Driver): Promise<void> {
  await database.transact((transaction) =>
    transaction.execute('DELETE FROM "Setting" WHERE "name" = ?', [CURSOR_SECRET]),
  );
}

export async function forgetSealed(database: Driver): Promise<string[]> {
  const writer = offlineWriter(database);
  const webhooks = await database.reader.select(
    tables.webhook,
    'WHERE "removedAt" IS NULL ORDER BY "id"',
  );
  for (const { id, ownerId } of webhooks) await writer.run({ ownerId }, removeWebhook(id));
  return webhooks.map(
    ({ host, ownerId }) => `The webhook of ${ownerId} at ${host}: hubu webhook add URL`,
  );
}
