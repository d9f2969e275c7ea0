import type { HubuRefusal, Webhook } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { notFound } from '../books/refusals';
import type { Hubu } from '../hubu';
import { sendNotice } from './deliver';
import { findLiveWebhook, finishAttempt, resumeWebhook } from './store';
import { webhookView } from './webhooks';

/** Sends one notice now, and never again if that fails. If it is accepted, any stop or pause ends. */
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
  const failure = await sendNotice(hubu, webhook, { id, createdAt: now }, notice);
  await finishAttempt(database, { id, webhookId, failure, now });
  if (!failure) await resumeWebhook(database, webhookId);
  const tested = (await findLiveWebhook(database.reader, webhookId)) ?? webhook;
  return { ...webhookView(tested, now), last_error: failure?.error ?? null };
}
