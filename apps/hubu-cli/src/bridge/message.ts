import { parseJson, stringifyJson } from '@hubu/json';

export type MessageId = string | number;

/** The parts of a JSON-RPC message that the bridge reads. It passes on all the rest untouched. */
export interface Message {
  jsonrpc: '2.0';
  id?: MessageId | null;
  method?: string;
  params?: { name?: unknown; requestId?: MessageId };
  result?: { protocolVersion?: string };
  error?: { code: number; message: string };
}

export const errorCodes = { parse: -32700, endpoint: -32000 } as const;

/**
 * The endpoint recognises a repeat of these calls, by `_meta` or by their arguments, and answers
 * with the first one's result.
 */
const REDELIVERABLE_TOOLS: readonly unknown[] = [
  'hubu_authorize_spend',
  'hubu_submit_spend',
  'hubu_submit_governed_execution',
  'hubu_resume_operation',
  'hubu_operation_status',
  'gongbu_create_execution',
];

/** A message travels on as the text it came in, which is quick and rounds no number. */
const sourceTexts = new WeakMap<Message, string>();

export function parseMessage(text: string): Message | undefined {
  try {
    const source = text.trim();
    const message: Message | null = JSON.parse(source);
    if (message?.jsonrpc !== '2.0') return undefined;
    sourceTexts.set(message, source.replace(/[\r\n]/g, ' '));
    return message;
  } catch {
    return undefined;
  }
}

/** On one line. */
export function printMessage(message: Message): string {
  return sourceTexts.get(message) ?? stringifyJson(message);
}

/** A copy with these changes, in which every other number keeps all its digits. */
export function amend(message: Message, changes: Partial<Message>): Message {
  return { ...(parseJson(printMessage(message)) as Message), ...changes };
}

export function isRequest(message: Message): message is Message & { id: MessageId } {
  return message.method !== undefined && message.id !== undefined;
}

/** Whether a request that may already have run can be sent again without running twice. */
export function isSafeToResend({ method, params }: Message): boolean {
  return method !== 'tools/call' || REDELIVERABLE_TOOLS.includes(params?.name);
}

export function errorReply(id: MessageId | null, code: number, message: string): Message {
  return { jsonrpc: '2.0', id, error: { code, message } };
}
