import type { AddWebhookInput, Webhook as View } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { joinIds, splitIds } from '../books/id-lists';
import { notFound, refuse } from '../books/refusals';
import { tables, type Webhook } from '../generated';
import { GONE } from './failure';
import { webhookById } from './store';

const MAX_WEBHOOKS = 16;

export function addWebhook(caller: Caller, input: AddWebhookInput, sealed: string): Command<View> {
  const { host } = new URL(input.url);
  return command({
    lane: 'administer',
    load: async (books) => splitIds(books.owner.webhookIds),
    decide(books, others) {
      if (others.length >= MAX_WEBHOOKS) {
        return refuse(
          'invalid_request',
          `an owner has ${MAX_WEBHOOKS} webhooks at most; remove one`,
        );
      }
      const webhook = books.insert(tables.webhook, {
        id: books.newUuid(),
        ownerId: books.owner.id,
        sequence: books.nextSequence(),
        host,
        format: input.format ?? (host === 'hooks.slack.com' ? 'slack' : 'standard'),
        sealed,
        consoleUrl: input.console_url ? new URL(input.console_url).href.replace(/\/+$/, '') : null,
        createdAt: books.now,
        createdBy: caller.actor,
        removedAt: null,
        lastDeliveredAt: null,
        lastError: null,
        disabledAt: null,
        pausedUntil: null,
      });
      books.update(tables.owner, books.owner, { webhookIds: joinIds([...others, webhook.id]) });
      return webhookView(webhook, books.now);
    },
  });
}

/** What was still waiting for it is dropped. */
export function removeWebhook(id: string): Command<View> {
  return command({
    lane: 'administer',
    load: async (books) => (await books.findOwn(webhookById, id)) ?? notFound('webhook'),
    decide(books, webhook) {
      const others = splitIds(books.owner.webhookIds).filter((other) => other !== id);
      books.update(tables.owner, books.owner, { webhookIds: joinIds(others) });
      books.update(tables.webhook, webhook, {
        sealed: '',
        removedAt: webhook.removedAt ?? books.now,
      });
      return webhookView(webhook, books.now);
    },
  });
}

export function webhookView(webhook: Webhook, now: Date): View {
  const { disabledAt, pausedUntil } = webhook;
  return {
    webhook_id: webhook.id,
    host: webhook.host,
    format: webhook.format,
    created_at: webhook.createdAt.toISOString(),
    last_delivered_at: webhook.lastDeliveredAt?.toISOString() ?? null,
    last_error: disabledAt ? GONE : webhook.lastError,
    disabled_at: disabledAt?.toISOString() ?? null,
    paused_until: pausedUntil && pausedUntil > now ? pausedUntil.toISOString() : null,
  };
}
