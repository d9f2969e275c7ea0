const MIN_PLACES = 2;

/** Prints `coefficient` × 10^-`scale` exactly, with at least two places and no other end zeros. */
export function formatDecimal(coefficient: bigint, scale: number): string {
  const negative = coefficient < 0n;
  const digits = (negative ? -coefficient : coefficient).toString().padStart(scale + 1, '0');
  const point = digits.length - scale;
  let end = digits.length;
  while (end > point + MIN_PLACES && digits[end - 1] === '0') end--;
  const places = digits.slice(point, end).padEnd(MIN_PLACES, '0');
  return `${negative ? '-' : ''}${digits.slice(0, point)}.${places}`;
}

/** Bigint division cuts towards zero, which is upwards only for a negative dividend. */
export function divideUp(dividend: bigint, divisor: bigint): bigint {
  return dividend > 0n ? (dividend + divisor - 1n) / divisor : dividend / divisor;
}

export function divideDown(dividend: bigint, divisor: bigint): bigint {
  return dividend < 0n ? (dividend - divisor + 1n) / divisor : dividend / divisor;
}
