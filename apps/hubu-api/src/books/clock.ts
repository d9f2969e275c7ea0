export const END_OF_TIME = new Date('9999-12-31T23:59:59.999Z');

/** A clock that is less far behind is waited for, so replicas and small corrections rewind nothing. */
const TOLERANCE_MS = 15 * 60_000;

/** Older than Hubu: the machine has lost its clock, and the last known time is the better guess. */
const EARLIEST_MS = Date.UTC(2025, 0);

/** An owner whose last change is later than this has to be rewound. */
export function latestPlausible(clock: Date): Date {
  return clock.getTime() < EARLIEST_MS ? END_OF_TIME : new Date(clock.getTime() + TOLERANCE_MS);
}

/**
 * Whether the clock is far from an owner's last change, either way. It is believed even so: no
 * monotonic clock can tell a wrong step from a machine that slept, was switched off or has just
 * been put right. Instead, a wrong belief is safe to take back.
 */
export function mayHaveStepped(changedAt: Date, clock: Date): boolean {
  return changedAt > latestPlausible(clock) || clock.getTime() - changedAt.getTime() > TOLERANCE_MS;
}
