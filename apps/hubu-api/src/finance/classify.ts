import {
  SANDBOX_SCOPE,
  type ExactSum,
  type ExecutionScope,
  type ScopePart,
  type SpendClass,
} from '@hubu/contracts/hubu';
import { ATTO_SCALE, formatCost, toExact } from '@hubu/money';
import type { Currency, Posting } from '../generated';
import { isLegacyId } from '../scopes/resolve-scope';

export function classOf({ kind, providerId }: Pick<Posting, 'kind' | 'providerId'>): SpendClass {
  if (kind === 'wallet_payment') return 'mock';
  return providerId === SANDBOX_SCOPE.provider.id ? 'sandbox' : 'real';
}

/** Who sends the bill. A spend that named only a merchant has no provider, so it is that one. */
export function sellerOf(scope: ExecutionScope | null): ScopePart | null {
  return scope && (isLegacyId(scope.billing_merchant.id) ? scope.billing_merchant : scope.provider);
}

export function sumView(atto: bigint, currency: Currency): ExactSum {
  const cost = { amount: atto, scale: ATTO_SCALE, currency };
  return { ...toExact(cost), display: formatCost(cost) };
}
