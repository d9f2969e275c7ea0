import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

/** Bodies up to this size are bounded by their number, and a flood of large ones never stops them. */
const SMALL_BYTES = 64 * 1024;
const ROOM_BYTES = 256 * 1024 * 1024;

const taken = new Map<IncomingMessage, number>();
let takenBytes = 0;

/** Keeps the large bodies in a process's memory within a bound. Gives false if this one won't fit. */
export function takeRoom(request: IncomingMessage, bytes: number): boolean {
  leaveRoom(request);
  if (bytes <= SMALL_BYTES) return true;
  if (takenBytes + bytes > ROOM_BYTES) return false;
  taken.set(request, bytes);
  takenBytes += bytes;
  return true;
}

/** The server does this when the answer ends. A route that is done with a body sooner may too. */
export function leaveRoom(request: IncomingMessage): void {
  takenBytes -= taken.get(request) ?? 0;
  taken.delete(request);
}

/** An answer that waited behind another on its connection never ends, if the client leaves. */
export function leaveRoomOf(socket: Socket): void {
  for (const request of taken.keys()) if (request.socket === socket) leaveRoom(request);
}
