import {
  CAPABILITY_HEADERS,
  hubuRoutes,
  type HubuErrorCode,
  type HubuRoutes,
} from '@hubu/contracts/hubu';
import { createClient, type Client } from './client';
import type { ClientOptions } from './transport';

export interface HubuClientOptions extends ClientOptions {
  /** Only the public routes answer without one. */
  token?: string;
  approvalToken?: string;
  reconciliationToken?: string;
}

export type HubuClient = Client<HubuRoutes, HubuErrorCode>;

export function createHubuClient(options: HubuClientOptions): HubuClient {
  return createClient<HubuRoutes, HubuErrorCode>(hubuRoutes, {
    baseUrl: options.baseUrl,
    timeoutMs: options.timeoutMs,
    headers: {
      authorization: options.token && `Bearer ${options.token}`,
      [CAPABILITY_HEADERS.approval]: options.approvalToken,
      [CAPABILITY_HEADERS.reconciliation]: options.reconciliationToken,
      ...options.headers,
    },
  });
}
