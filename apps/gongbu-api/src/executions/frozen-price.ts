import type { Quote } from '@hubu/contracts/gongbu';
import type { ReceiptInput } from '@hubu/contracts/hubu';
import { formatUnits, UNIT_SCALE, type Cost } from '@hubu/money';
import type { Execution } from '../generated';
import { unitsOf, type Price } from '../providers/pricing';

/** The snapshot that the receipt will carry, whatever the operator changes meanwhile. */
export function freezePrice({ target, input }: Quote, price: Price, catalogDigest: string): string {
  const { rule, quantities, units } = price;
  return JSON.stringify({
    provider: target.provider,
    model: target.model,
    image_size: input.image_size,
    rule_id: rule.rule_id,
    components: rule.components.map((rate) => ({ ...rate, quantity: quantities[rate.unit] })),
    amount: formatUnits(units),
    currency: rule.currency,
    catalog_digest: catalogDigest,
  });
}

/** The receipt for the cost that the provider reported, or else for the frozen price. */
export function receiptFor(
  execution: Execution,
  { requestId, cost }: { requestId?: string; cost?: Cost },
): ReceiptInput {
  const snapshot = JSON.parse(execution.price);
  const quote = {
    amount: unitsOf(snapshot.amount),
    scale: UNIT_SCALE,
    currency: snapshot.currency,
  };
  return {
    actual_vendor_cost: cost ?? quote,
    cost_basis: cost ? 'provider_reported' : 'frozen_quote',
    provider_request_id: requestId ?? `gongbu:unreported:${execution.id}`,
    artifact_reference: `gongbu:execution:${execution.id}`,
    price_model_snapshot: snapshot,
  };
}
