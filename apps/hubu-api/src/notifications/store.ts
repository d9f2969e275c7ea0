import type { Driver, Reader } from '@hubu/database';
import { lookup } from '../books/lookup';
import { tables, type Notification, type PrismaClient, type Webhook } from '../generated';

export const webhookById = lookup(tables.webhook, 'id');

const AT_ONCE = 32;
/** Longer than an attempt, so only a process that died leaves a notice for another to take. */
const LEASE_MS = 20_000;

export async function findLiveWebhook(reader: Reader, id: string): Promise<Webhook | undefined> {
  return (await reader.find(tables.webhook, ['id'], [[id]])).find(({ removedAt }) => !removedAt);
}

export function readWebhooks(
  prisma: PrismaClient,
  ownerId: string,
  before: bigint,
  take: number,
): Promise<Webhook[]> {
  return prisma.webhook.findMany({
    where: { ownerId, removedAt: null, sequence: { lt: before } },
    orderBy: { sequence: 'desc' },
    take,
  });
}

export function countWaiting(prisma: PrismaClient, webhookId: string): Promise<number> {
  return prisma.notification.count({ where: { webhookId } });
}

export async function readWebhooksWithDue(reader: Reader, now: Date): Promise<string[]> {
  const rows = await reader.query<{ id: string }>(
    `SELECT "id" FROM "Webhook" WHERE EXISTS
       (SELECT 1 FROM "Notification" WHERE "webhookId" = "Webhook"."id" AND "dueAt" <= ?)`,
    [now],
  );
  return rows.map(({ id }) => id);
}

export async function takeDue(
  database: Driver,
  webhookId: string,
  now: Date,
): Promise<Notification[]> {
  const clauses = `WHERE "webhookId" = ? AND "dueAt" <= ? ORDER BY "dueAt" LIMIT ${AT_ONCE}`;
  const due = await database.reader.select(tables.notification, clauses, [webhookId, now]);
  if (due.length === 0) return due;

  return database.transact(async (transaction) => {
    const taken: Notification[] = [];
    for (const row of due.sort((left, right) => (left.id < right.id ? -1 : 1))) {
      const won = await transaction.execute(
        'UPDATE "Notification" SET "dueAt" = ? WHERE "id" = ? AND "dueAt" = ?',
        [new Date(now.getTime() + LEASE_MS), row.id, row.dueAt],
      );
      if (won) taken.push(row);
    }
    return taken;
  });
}

export interface Attempt {
  id: string;
  webhookId: string;
  error: string | null;
  now: Date;
  /** Without it the notice is done with. */
  retryAt?: Date;
}

export function finishAttempt(
  database: Driver,
  { id, webhookId, error, now, retryAt }: Attempt,
): Promise<unknown> {
  return database.transact((transaction) =>
    Promise.all([
      retryAt
        ? transaction.execute(
            'UPDATE "Notification" SET "attempts" = "attempts" + 1, "dueAt" = ? WHERE "id" = ?',
            [retryAt, id],
          )
        : transaction.execute('DELETE FROM "Notification" WHERE "id" = ?', [id]),
      transaction.execute(
        `UPDATE "Webhook" SET "lastError" = ?, "lastDeliveredAt" = COALESCE(?, "lastDeliveredAt")
         WHERE "id" = ?`,
        [error, error ? null : now, webhookId],
      ),
    ]),
  );
}
