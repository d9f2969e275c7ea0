import { parseJson } from '@hubu/json';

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

/** Numbers keep every digit: a vendor's cost may be above 2^53. */
export function parseMessage(text: string): Message | undefined {
  try {
    const value = parseJson(text.trim()) as Message | null;
    return value?.jsonrpc === '2.0' ? value : undefined;
  } catch {
    return undefined;
  }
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
