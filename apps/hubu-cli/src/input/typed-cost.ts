import { ATTO_SCALE, splitDecimal } from '@hubu/money';
import { typedAmount } from './typed-amount';

/** A provider's cost, which may be finer than a budget's millionths, at the scale it was typed in. */
export function typedCost(text: string, flag: string): { amount: bigint; scale: number } {
  return splitDecimal(typedAmount(text, flag, ATTO_SCALE));
}

/** The same as history and corrections state it, with its digits as text. */
export function typedExact(
  text: string,
  flag: string,
  currency: string,
): { amount: string; scale: number; currency: string } {
  const { amount, scale } = typedCost(text, flag);
  return { amount: `${amount}`, scale, currency };
}
