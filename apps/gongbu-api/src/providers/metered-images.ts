import type { ExecutionTarget, ImageSize } from '@hubu/contracts/gongbu';
import { chargeUnits, formatUnits } from '@hubu/money';
import type { Adapter, PricedModel } from '../adapters/adapter';
import { RATE_SCALE, type ModelPrice } from '../prices/price-book';
import { dearest } from '../prices/usage';

/** A token is at least a byte, so a prompt's length bounds its cost. */
const INCLUDED_PROMPT_BYTES = 2000;
const FRAMING_TOKENS = 48;

/** The holds that cover a metered model's images, in the form of prices for each image. */
export function holdsFor(
  { mostOutputTokens = {} }: Adapter,
  price: ModelPrice,
): { pricing: PricedModel['pricing']; metered: ExecutionTarget['metered'] } {
  const tiers = price.standard.map(({ rates }) => rates);
  const input = dearest(tiers, ['input']);
  const output = dearest(tiers, ['output', 'outputImage']);
  const inDollars = (amount: bigint): string =>
    formatUnits(chargeUnits({ amount, scale: RATE_SCALE }));

  const prompt = BigInt(INCLUDED_PROMPT_BYTES + FRAMING_TOKENS) * input;
  return {
    pricing: Object.entries(mostOutputTokens).map(([size, tokens]) => ({
      image_size: size as ImageSize,
      rates: { image: inDollars(prompt + BigInt(tokens) * output) },
    })),
    metered: {
      included_prompt_bytes: INCLUDED_PROMPT_BYTES,
      amount_per_further_byte: inDollars(input),
    },
  };
}
