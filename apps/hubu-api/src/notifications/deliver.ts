import type { Logger } from '@hubu/service';
import { tables, type Notification, type Webhook } from '../generated';
import type { Hubu } from '../hubu';
import { messageOf } from './message';
import type { Notice } from './notify';
import { finishAttempt, takeDue } from './store';

export const DELIVERY_PAUSE_MS = 500;

/** The wait after each failed attempt: about three days in all, and then the notice is dropped. */
const RETRY_SECONDS = [2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];

/** Sends what is due, at least once. Replicas may run it together. */
export async function deliverDue(hubu: Hubu, logger: Logger, signal: AbortSignal): Promise<void> {
  let taken: Notification[];
  do {
    taken = await takeDue(hubu.database, new Date(hubu.sources.nowMs()));
    await Promise.all(taken.map((notification) => attempt(hubu, logger, notification)));
  } while (taken.length > 0 && !signal.aborted);
}

async function attempt(hubu: Hubu, logger: Logger, notification: Notification): Promise<void> {
  const { id, webhookId, createdAt, attempts } = notification;
  const [webhook] = await hubu.database.reader.find(tables.webhook, ['id'], [[webhookId]]);
  const error =
    webhook && !webhook.removedAt
      ? await sendNotice(hubu, webhook, { id, createdAt }, JSON.parse(notification.notice))
      : null;

  const waitSeconds = error ? RETRY_SECONDS[attempts] : undefined;
  if (error) logger.warn({ webhookId, error, willRetry: Boolean(waitSeconds) }, 'webhook failed');
  const now = new Date(hubu.sources.nowMs());
  const retryAt = waitSeconds ? new Date(now.getTime() + waitSeconds * 1000) : undefined;
  await finishAttempt(hubu.database, { id, webhookId, error, now, retryAt });
}

export async function sendNotice(
  { database, sender }: Hubu,
  webhook: Webhook,
  { id, createdAt }: Pick<Notification, 'id' | 'createdAt'>,
  notice: Notice,
): Promise<string | null> {
  const agentId = notice.data.agent_id;
  const [agent] = agentId ? await database.reader.find(tables.agent, ['id'], [[agentId]]) : [];
  const agentName = agent?.displayName ?? null;
  return sender.send(webhook, id, messageOf(webhook, notice, { agentName, createdAt }));
}
