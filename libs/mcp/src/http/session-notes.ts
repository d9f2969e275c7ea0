import { parseJson, stringifyJson } from '@hubu/json';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { Session } from './session';
import { REVIVABLE_MS } from './session-id';

const MESSAGE_LIFE_MS = 60_000;
const MAX_MESSAGE_LENGTH = 64 * 1024;

/** What one process must tell the others, and those that come after it, about a session. */
export interface SessionNote {
  sessionKey: string;
  /** JSON: a cancellation or an answer for a request at another process. Null: the session ended. */
  message: string | null;
  createdAt: Date;
  /** The store may delete it from then on. */
  expiresAt: Date;
}

/** Storage that every process of a service shares. */
export interface SessionNotes {
  /** Resolves once it is durable. */
  add(note: SessionNote): Promise<void>;
  about(sessionKeys: readonly string[]): Promise<SessionNote[]>;
}

export function noteEnd(notes: SessionNotes, sessionKey: string): Promise<void> {
  return notes.add(noteOf(sessionKey, null, REVIVABLE_MS));
}

export async function hasEnded(notes: SessionNotes, sessionKey: string): Promise<boolean> {
  return (await notes.about([sessionKey])).some(({ message }) => message === null);
}

/** Leaves messages for whichever process has their request. */
export async function passOn(
  notes: SessionNotes,
  sessionKey: string,
  messages: readonly JSONRPCMessage[],
): Promise<void> {
  const texts = messages.map((message) => stringifyJson(message));
  await Promise.all(
    texts
      .filter(({ length }) => length <= MAX_MESSAGE_LENGTH)
      .map((text) => notes.add(noteOf(sessionKey, text, MESSAGE_LIFE_MS))),
  );
}

/** Hands these sessions what was left for them, and gives those that have ended elsewhere. */
export async function collectNotes<Caller>(
  notes: SessionNotes,
  sessions: readonly Session<Caller>[],
): Promise<Session<Caller>[]> {
  if (sessions.length === 0) return [];
  const byKey = new Map(sessions.map((session) => [session.key, session]));
  const ended: Session<Caller>[] = [];
  for (const { sessionKey, message, createdAt } of await notes.about([...byKey.keys()])) {
    const session = byKey.get(sessionKey);
    if (message) session?.takeIfAwaited(parseJson(message) as JSONRPCMessage, createdAt.getTime());
    else if (session) ended.push(session);
  }
  return ended;
}

function noteOf(sessionKey: string, message: string | null, lifeMs: number): SessionNote {
  return { sessionKey, message, createdAt: new Date(), expiresAt: new Date(Date.now() + lifeMs) };
}
