import { toCost, type Cost } from '@hubu/money';
import { z } from 'zod';
import { count, optional, text, time, wholeNumber } from '../fields';
import { exactlyOne, rule } from '../rules';
import { currency, MAX_CENTS, moneyFields, wireCost } from './money';

export const referenceText = text(2048);

export const costBasis = z.enum([
  'provider_reported',
  'catalog_usage',
  'frozen_quote',
  'estimate',
  'legacy_unspecified',
]);

/** Not `z.record`, which would copy an object that has to be kept exactly as it was sent. */
const anyObject = z
  .unknown()
  .refine(z.core.util.isPlainObject, 'must be a JSON object')
  .meta({ type: 'object' }) as z.ZodType<Record<string, unknown>, Record<string, unknown>>;

export const tokenCounts = z
  .strictObject({
    input_tokens: count.describe('All of the input, cached or not.'),
    cache_read_tokens: count.describe('Part of input_tokens.'),
    cache_write_tokens: count.describe('Part of input_tokens.'),
    output_tokens: count.describe('All of the output, reasoning included.'),
    reasoning_tokens: count.describe('Part of output_tokens.'),
  })
  .meta({ title: 'TokenCounts' });
export type TokenCounts = z.output<typeof tokenCounts>;

export const receiptInput = z
  .strictObject({
    actual_vendor_cost: optional(wireCost).describe(
      "The exact cost, in the hold's currency. Give this or actual_vendor_cost_cents.",
    ),
    actual_vendor_cost_cents: optional(wholeNumber(0, MAX_CENTS)).describe('Whole USD cents.'),
    provider_request_id: referenceText.describe("The provider's id for the billed request."),
    artifact_reference: referenceText.describe('Identifies what was bought.'),
    price_model_snapshot: anyObject.describe(
      'The prices that applied. Each value is kept exactly, though 1.0 is the number 1.',
    ),
    cost_basis: optional(costBasis).describe('Where the cost came from.'),
    tokens: optional(tokenCounts).describe('What a model call used.'),
  })
  .check(rule((sent) => exactlyOne(sent, 'actual_vendor_cost', 'actual_vendor_cost_cents')));
export type ReceiptInput = z.output<typeof receiptInput>;

/** The cost in a validated receipt, whichever form it used. */
export function receiptCost(sent: ReceiptInput): Cost {
  if (sent.actual_vendor_cost) return toCost(sent.actual_vendor_cost);
  if (sent.actual_vendor_cost_cents === undefined) throw new TypeError('unvalidated receipt');
  return toCost({ amount: sent.actual_vendor_cost_cents, scale: 2, currency: 'usd' });
}

/** What a receipt shows on executor and history routes alike. */
export const receiptTotals = {
  ...moneyFields('authorized_max', 'budget_charge', 'released_amount', 'overrun_amount'),
  actual_vendor_cost_cents: z.int().describe('Equal to budget_charge_cents.'),
  cost_basis: costBasis,
  tokens: tokenCounts.optional().describe('Present for a model call.'),
  currency,
  created_at: time,
};

export const receipt = z
  .object({
    ...receiptTotals,
    actual_vendor_cost: wireCost,
    settlement_amount: wireCost,
    provider_actual_cost: wireCost.nullable().describe('Set only if the provider reported it.'),
    provider_request_id: z.string(),
    price_model_snapshot: anyObject,
    artifact_reference: z.string(),
  })
  .meta({ title: 'Receipt' });
export type Receipt = z.output<typeof receipt>;
