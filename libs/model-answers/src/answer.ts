import { hash } from 'node:crypto';

/** What a made-up model says, and what it reports to have used, in no provider's terms. */
export interface Answer {
  id: string;
  model: string;
  /** The text, as the pieces that a stream brings. */
  pieces: readonly string[];
  /** The client's tools that it calls after the text. Chat completions leave them out. */
  calls?: readonly ToolCall[];
  /** Thinking that is not shown, as the opaque text that Anthropic has its client send back. */
  signature?: string;
  /** The pages that each of Anthropic's web searches found. */
  found?: readonly (readonly string[])[];
  /** It stopped at the request's output cap. Chat completions do not say so. */
  isCutShort?: boolean;
  used: Used;
  /** The request, for the options that shape an answer. */
  request: Readonly<Record<string, unknown>>;
}

export interface ToolCall {
  name: string;
  /** A text is the input of one of OpenAI's custom tools. */
  input: object | string;
}

/** Each token is counted under one name only. */
export interface Used {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWriteLong?: number;
  reasoning?: number;
  searches?: number;
  /** In the provider's own word. */
  tier?: string;
}

export interface StreamEvent {
  event?: string | undefined;
  data: string;
}

export interface AnswerFormat {
  whole(answer: Answer): object;
  events(answer: Answer): StreamEvent[];
}

export function formatEvent({ event, data }: StreamEvent): string {
  return `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

export function unnamedEvent(data: object): StreamEvent {
  return { data: JSON.stringify(data) };
}

export function namedEvent(type: string, fields: object = {}): StreamEvent {
  return { event: type, data: JSON.stringify({ type, ...fields }) };
}

/** The totals, cached and reasoning tokens included. */
export function totalsOf(used: Used): { input: number; written: number; output: number } {
  const written = (used.cacheWrite ?? 0) + (used.cacheWriteLong ?? 0);
  return {
    input: used.input + (used.cacheRead ?? 0) + written,
    written,
    output: used.output + (used.reasoning ?? 0),
  };
}

/** A made-up embedding, which is the same for the same input. */
export function vectorOf(input: unknown): Float32Array {
  const digest = hash('sha256', JSON.stringify(input ?? ''), 'buffer');
  return Float32Array.from(digest.subarray(0, 8), (byte) => byte / 128 - 1);
}
