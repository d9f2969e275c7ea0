/** Most books have none, and then nothing is said of them. */
export function hasEstimates(total: { estimated_amount: { amount: string } }): boolean {
  return BigInt(total.estimated_amount.amount) !== 0n;
}
