import type { RouteTable } from '../../route';
import type { HubuAccess } from '../access';
import {
  addedWebhook,
  addWebhookInput,
  listWebhooksInput,
  webhook,
  webhookIdInput,
  webhookList,
} from '../webhooks';

export const webhookRoutes = {
  addWebhook: {
    method: 'POST',
    path: '/webhooks',
    summary: 'Send notifications to an address',
    access: { kinds: ['owner'] },
    input: addWebhookInput,
    output: addedWebhook,
  },
  listWebhooks: {
    method: 'GET',
    path: '/webhooks',
    summary: 'List webhooks, and how their deliveries stand',
    access: { kinds: ['owner'] },
    input: listWebhooksInput,
    output: webhookList,
  },
  testWebhook: {
    method: 'POST',
    path: '/webhooks/test',
    summary: 'Send a test notification now',
    access: { kinds: ['owner'] },
    input: webhookIdInput,
    output: webhook,
  },
  removeWebhook: {
    method: 'POST',
    path: '/webhooks/remove',
    summary: 'Stop sending to a webhook',
    access: { kinds: ['owner'] },
    input: webhookIdInput,
    output: webhook,
  },
} as const satisfies RouteTable<HubuAccess>;
