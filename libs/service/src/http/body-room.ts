import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

/** Bodies up to this size are bounded by their number, and a flood of large ones never stops them. */
export const SMALL_BODY_BYTES = 64 * 1024;
const ROOM_BYTES = 256 * 1024 * 1024;

const taken = new Map<IncomingMessage, { sender: string; bytes: number }>();
const bytesBySender = new Map<string, number>();
let freeBytes = ROOM_BYTES;

/**
 * Keeps the large bodies in a process's memory within a bound. `bytes` is how much of this one has
 * arrived. A sender may hold only as much as it leaves free, so one alone gets half of the room,
 * and whoever holds least is the last to be refused. Gives false if the body does not fit.
 */
export function takeRoom(request: IncomingMessage, sender: string, bytes: number): boolean {
  leaveRoom(request);
  const held = (bytesBySender.get(sender) ?? 0) + bytes;
  if (held > freeBytes - bytes) return false;
  taken.set(request, { sender, bytes });
  bytesBySender.set(sender, held);
  freeBytes -= bytes;
  return true;
}

/** The server does this when the answer ends. A route that is done with a body sooner may too. */
export function leaveRoom(request: IncomingMessage): void {
  const body = taken.get(request);
  if (!body) return;
  taken.delete(request);
  freeBytes += body.bytes;
  const held = (bytesBySender.get(body.sender) ?? 0) - body.bytes;
  if (held > 0) bytesBySender.set(body.sender, held);
  else bytesBySender.delete(body.sender);
}

/** An answer that waited behind another on its connection never ends, if the client leaves. */
export function leaveRoomOf(socket: Socket): void {
  for (const request of taken.keys()) if (request.socket === socket) leaveRoom(request);
}
