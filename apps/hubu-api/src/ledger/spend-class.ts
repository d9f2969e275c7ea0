import { SANDBOX_SCOPE, type SpendClass } from '@hubu/contracts/hubu';
import type { Posting } from '../generated';

export function classOf({ kind, providerId }: Pick<Posting, 'kind' | 'providerId'>): SpendClass {
  if (kind === 'wallet_payment') return 'mock';
  return providerId === SANDBOX_SCOPE.provider.id ? 'sandbox' : 'real';
}
