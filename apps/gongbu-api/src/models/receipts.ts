import type { ReceiptInput } from '@hubu/contracts/hubu';
import { toWireCost, UNIT_SCALE } from '@hubu/money';
import { RATE_SCALE } from '../prices/price-book';
import {
  costOf,
  isProvisional,
  isSound,
  tariffOf,
  tokenCountsOf,
  type Usage,
} from '../prices/usage';
import type { Reading } from './apis/api';
import type { Call } from './call';

const BYTES_A_TOKEN = 4;
const TYPICAL_IMAGE_TOKENS = 1000;
const RATE_UNITS_A_UNIT = 10n ** BigInt(RATE_SCALE - UNIT_SCALE);
const PROVIDER_ID = /^[!-~]{1,256}$/;

export interface Hold {
  claimId: string;
  heldUnits: bigint;
}

export function typicalTokens(bytes: number): number {
  return Math.ceil(bytes / BYTES_A_TOKEN);
}

export function isProviderId(id: unknown): id is string {
  return typeof id === 'string' && PROVIDER_ID.test(id);
}

/** The exact receipt. There is none unless the usage is sound and its tier has a price. */
export function receiptFor(call: Call, hold: Hold, reading: Reading): ReceiptInput | undefined {
  const { usage } = reading;
  const { price, tier } = call.demand;
  if (!usage || !isSound(usage) || isProvisional(price, usage.tier ?? tier)) return undefined;
  const cost = costOf(usage, tariffOf(price, usage.tier ?? tier), price);
  return receipt(call, idOf(hold, reading), usage, cost, 'catalog_usage');
}

/** For a call in doubt: the usage that was seen, made up from sizes where none was. */
export function estimateFor(call: Call, hold: Hold, reading?: Reading): ReceiptInput {
  const { price, tier, imageBytes, hasMedia } = call.demand;
  const input =
    call.countedTokens ??
    typicalTokens(call.bodyBytes - imageBytes) + (hasMedia ? TYPICAL_IMAGE_TOKENS : 0);
  const seen: Usage =
    reading?.usage && isSound(reading.usage)
      ? reading.usage
      : { tokens: { input }, reasoningTokens: 0, searches: 0 };
  const output = Math.max(seen.tokens.output ?? 0, typicalTokens(reading?.outputCharacters ?? 0));
  const usage = { ...seen, tokens: { ...seen.tokens, output } };

  const cost = costOf(usage, tariffOf(price, tier) ?? price.standard, price);
  // Only a cost that is known may take more than was held.
  const most = hold.heldUnits * RATE_UNITS_A_UNIT;
  return receipt(call, idOf(hold, reading), usage, cost < most ? cost : most, 'estimate');
}

function idOf({ claimId }: Hold, reading: Reading | undefined): string {
  return [reading?.id, reading?.requestId].find(isProviderId) ?? claimId;
}

function receipt(
  { api, demand }: Call,
  id: string,
  usage: Usage,
  cost: bigint,
  basis: 'catalog_usage' | 'estimate',
): ReceiptInput {
  return {
    actual_vendor_cost: toWireCost({ amount: cost, scale: RATE_SCALE, currency: 'usd' }),
    provider_request_id: id,
    artifact_reference: `${api.name}:${usage.tier ?? demand.tier}`.slice(0, 100).toWellFormed(),
    price_model_snapshot: demand.price.snapshot,
    cost_basis: basis,
    tokens: tokenCountsOf(usage),
  };
}
