import type { Session } from './endpoint';
import { amend, isRequest, type Message, type MessageId } from './message';

/*
 * Each session numbers its own requests from zero. Marked with their session, the answer to an old
 * prompt can never be taken for the answer to a new one.
 */

export function markEndpointId(message: Message, session: Session): Message {
  const mark = (id: MessageId): string => `${session.number}:${JSON.stringify(id)}`;
  if (isRequest(message)) return amend(message, { id: mark(message.id) });
  const cancelled = message.method === 'notifications/cancelled' ? message.params : undefined;
  if (cancelled?.requestId === undefined) return message;
  return { ...message, params: { ...cancelled, requestId: mark(cancelled.requestId) } };
}

/** The client's answer as the endpoint expects it, or undefined if its session has ended. */
export function unmarkEndpointId(answer: Message, session: Session): Message | undefined {
  const [, number, id] = /^(\d+):(-?\d+|"(?:[^"\\]|\\["\\])*")$/.exec(String(answer.id)) ?? [];
  return id && Number(number) === session.number
    ? amend(answer, { id: JSON.parse(id) })
    : undefined;
}
