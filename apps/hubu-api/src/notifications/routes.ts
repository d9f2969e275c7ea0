import { Refusal } from '@hubu/contracts';
import { notFound, refuse } from '../books/refusals';
import type { Webhook } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { readPage } from '../paging';
import { sendNotice } from './deliver';
import { NOT_ALLOWED } from './sender';
import { finishAttempt } from './store';
import { addWebhook, removeWebhook, webhookView } from './webhooks';

export function webhookHandlers(
  hubu: Hubu,
): HandlersFor<'addWebhook' | 'listWebhooks' | 'testWebhook' | 'removeWebhook'> {
  const { writer, sender, sources, database } = hubu;
  const { prisma } = database;
  return {
    async addWebhook(input, caller) {
      if (await sender.isBlocked(input.url))
        return refuse('invalid_request', `url: ${NOT_ALLOWED}`);
      const { secret, sealed } = sender.newSecrets(caller.ownerId, input.url);
      const added = await writer.run(caller, addWebhook(caller, input, sealed));
      return added instanceof Refusal ? added : { ...added, secret };
    },

    removeWebhook: (input, caller) => writer.run(caller, removeWebhook(input.webhook_id)),

    async testWebhook({ webhook_id: webhookId }, { ownerId }) {
      const where = { id: webhookId, ownerId, removedAt: null };
      const webhook = await prisma.webhook.findFirst({ where });
      if (!webhook) return notFound('webhook');
      const [id, now] = [sources.uuid(), new Date(sources.nowMs())];
      const notice = { type: 'webhook.test', data: {} } as const;
      const error = await sendNotice(hubu, webhook, { id, createdAt: now }, notice);
      await finishAttempt(database, { id, webhookId, error, now });
      const lastDeliveredAt = error ? webhook.lastDeliveredAt : now;
      return webhookView({ ...webhook, lastError: error, lastDeliveredAt });
    },

    async listWebhooks(input, { ownerId }) {
      const page = await readPage<Webhook>(hubu.cursors, input, {
        owner: ownerId,
        kind: 'webhooks',
        positionOf: ({ sequence }) => sequence,
        fetch: (before, take) =>
          prisma.webhook.findMany({
            where: { ownerId, removedAt: null, sequence: { lt: before } },
            orderBy: { sequence: 'desc' },
            take,
          }),
      });
      if (page instanceof Refusal) return page;
      const webhooks = page.rows.map(async (webhook) => ({
        ...webhookView(webhook),
        waiting: await prisma.notification.count({ where: { webhookId: webhook.id } }),
      }));
      return { webhooks: await Promise.all(webhooks), next_cursor: page.next_cursor };
    },
  };
}
