/** Longer than any lease, or any pause before another try. */
const LONGEST_WAIT_MS = 2 * 86_400_000;

/** Work that is put off past this was dated by a clock that has since been put right. It is due. */
export function strandedAfter(now: Date): Date {
  return new Date(now.getTime() + LONGEST_WAIT_MS);
}
