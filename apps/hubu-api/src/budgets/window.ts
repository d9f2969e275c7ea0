import type { HubuRefusal } from '@hubu/contracts/hubu';
import { refuse } from '../books/refusals';

/** A span of time that includes its start and not its end. Revoking it is final. */
export interface Window {
  startingAt: Date;
  endingBefore: Date | null;
  revokedAt: Date | null;
}

export type WindowStatus = 'revoked' | 'scheduled' | 'expired' | 'active';

export function requestedWindow(
  input: { starting_at?: string; ending_before?: string },
  now: Date,
): Window | HubuRefusal {
  const window = {
    startingAt: input.starting_at ? new Date(input.starting_at) : now,
    endingBefore: input.ending_before ? new Date(input.ending_before) : null,
    revokedAt: null,
  };
  return window.startingAt.getTime() < endOf(window)
    ? window
    : refuse(
        'invalid_request',
        'ending_before: must be after the start, which is now unless given',
      );
}

export function windowStatus(window: Window, now: Date): WindowStatus {
  if (window.revokedAt) return 'revoked';
  if (now.getTime() < window.startingAt.getTime()) return 'scheduled';
  return now.getTime() >= endOf(window) ? 'expired' : 'active';
}

export function overlaps(left: Window, right: Window): boolean {
  if (left.revokedAt || right.revokedAt) return false;
  return left.startingAt.getTime() < endOf(right) && right.startingAt.getTime() < endOf(left);
}

function endOf({ endingBefore }: Window): number {
  return endingBefore?.getTime() ?? Infinity;
}
