import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Webhook } from '../generated';
import type { Hubu } from '../hubu';
import { readPage } from '../paging';
import { countWaiting, readWebhooks } from './store';
import { webhookView } from './webhooks';

export async function listWebhooks(
  { database: { prisma }, cursors, sources }: Hubu,
  { ownerId }: Caller,
  input: HubuInput<'listWebhooks'>,
): Promise<HubuOutput<'listWebhooks'> | HubuRefusal> {
  const page = await readPage<Webhook>(cursors, input, {
    owner: ownerId,
    kind: 'webhooks',
    positionOf: ({ sequence }) => sequence,
    fetch: (before, take) => readWebhooks(prisma, ownerId, before, take),
  });
  if (page instanceof Refusal) return page;
  const webhooks = page.rows.map(async (webhook) => ({
    ...webhookView(webhook, new Date(sources.nowMs())),
    waiting: await countWaiting(prisma, webhook.id),
  }));
  return { webhooks: await Promise.all(webhooks), next_cursor: page.next_cursor };
}
