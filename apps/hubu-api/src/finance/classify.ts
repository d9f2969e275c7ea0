import type { ExactSum, ExecutionScope, ScopePart } from '@hubu/contracts/hubu';
import { ATTO_SCALE, formatCost, toExact } from '@hubu/money';
import type { Currency } from '../generated';
import { isLegacyId } from '../scopes/resolve-scope';

/** Who sends the bill. A spend that named only a merchant has no provider, so it is that one. */
export function sellerOf(scope: ExecutionScope | null): ScopePart | null {
  return scope && (isLegacyId(scope.billing_merchant.id) ? scope.billing_merchant : scope.provider);
}

export function sumView(atto: bigint, currency: Currency): ExactSum {
  const cost = { amount: atto, scale: ATTO_SCALE, currency };
  return { ...toExact(cost), display: formatCost(cost) };
}
