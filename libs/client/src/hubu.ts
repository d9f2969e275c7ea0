import {
  CAPABILITY_HEADERS,
  hubuRoutes,
  MARK_HEADER,
  WITNESS_HEADER,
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
  /** For Hubu's own services, which keep the ledger's mark and show it with each call. */
  witness?: { readonly text: string; hear(text: string): void };
  /** The service's executor credential, where the bearer is another. */
  witnessToken?(): string | undefined;
}

export type HubuClient = Client<HubuRoutes, HubuErrorCode>;

export function createHubuClient(options: HubuClientOptions): HubuClient {
  const { witness, witnessToken } = options;
  return createClient<HubuRoutes, HubuErrorCode>(hubuRoutes, {
    baseUrl: options.baseUrl,
    timeoutMs: options.timeoutMs,
    headers: {
      authorization: options.token && `Bearer ${options.token}`,
      [CAPABILITY_HEADERS.approval]: options.approvalToken,
      [CAPABILITY_HEADERS.reconciliation]: options.reconciliationToken,
      ...options.headers,
    },
    currentHeaders: () =>
      witness && { [MARK_HEADER]: witness.text, [WITNESS_HEADER]: witnessToken?.() },
    onHeaders({ [MARK_HEADER]: mark }) {
      if (typeof mark === 'string') witness?.hear(mark);
    },
  });
}
