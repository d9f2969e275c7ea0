import { v7 } from 'uuid';

let count = 0;

/** An id is its row's time. Left to itself, `v7` keeps a clock's wrong date after it is put right. */
export function newAuditId(): string {
  return v7({ msecs: Date.now(), seq: (count = (count + 1) >>> 0) });
}

/** The least version 7 UUID of a moment: an id is at or above it if it was made then or later. */
export function firstIdAt(timeMs: number): string {
  const hex = Math.max(0, Math.floor(timeMs)).toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

export function timeOfId(id: string): Date {
  return new Date(parseInt(id.slice(0, 8) + id.slice(9, 13), 16));
}
