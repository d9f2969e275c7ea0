import { ATTO_SCALE } from '@hubu/money';
import { typedAmount } from './typed-amount';

/** A provider's cost, which may be finer than a budget's millionths, at the scale it was typed in. */
export function typedCost(text: string, flag: string): { amount: bigint; scale: number } {
  const [whole, places = ''] = typedAmount(text, flag, ATTO_SCALE).split('.');
  return { amount: BigInt(`${whole}${places}`), scale: places.length };
}
