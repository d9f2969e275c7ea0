import type { HubuRefusal, Webhook } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { notFound } from '../books/refusals';
import type { Hubu } from '../hubu';
import { sendNotice } from './deliver';
import { findLiveWebhook, finishAttempt } from './store';
import { webhookView } from './webhooks';

/** Sends one notice now, and never again if that fails. */
export async function testWebhook(
  hubu: Hubu,
  caller: Caller,
  webhookId: string,
): Promise<Webhook | HubuRefusal> {
  const { database, sources } = hubu;
  const webhook = await findLiveWebhook(database.reader, webhookId);
  if (webhook?.ownerId !== caller.ownerId) return notFound('webhook');

  const [id, now] = [sources.uuid(), new Date(sources.nowMs())];
  const notice = { type: 'webhook.test', data: {} } as const;
  const error = await sendNotice(hubu, webhook, { id, createdAt: now }, notice);
  await finishAttempt(database, { id, webhookId, error, now });
  const lastDeliveredAt = error ? webhook.lastDeliveredAt : now;
  return webhookView({ ...webhook, lastError: error, lastDeliveredAt });
}
