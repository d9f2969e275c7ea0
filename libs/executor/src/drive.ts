import { isAtRest, type Attempt } from './attempt';
import { claim } from './claim';
import { finalize } from './finalize';
import { NOBODY } from './journal';
import { cameToRest } from './metrics';
import { sendOnce } from './send';
import type { Next, Steps, Work } from './steps';

/**
 * The one procedure for billable work, from wherever the stored attempt stands. Only the process
 * that admitted it has `work`, and it sends only after its own commit of `executing`, so no
 * restart, replica or retry can send twice.
 */
export async function drive(steps: Steps, stored: Attempt, work?: Work): Next {
  let attempt: Attempt | undefined = stored;
  if (attempt.status === 'pending' || attempt.status === 'preflighting') {
    attempt = await claim(steps, attempt, work);
  }
  if (attempt?.status === 'executing' && attempt.owed === null) {
    attempt = await sendOnce(steps, attempt, work?.send);
  }
  if (attempt?.owed) attempt = await finalize(steps, attempt);
  if (attempt?.driverId === NOBODY) return attempt;
  // A refused settlement or release leaves a report owed.
  if (attempt?.owed) attempt = await finalize(steps, attempt);
  if (attempt && isAtRest(attempt)) cameToRest.inc({ status: attempt.status });
  return attempt;
}
