import { hash } from 'node:crypto';
import type { Used } from '@hubu/model-answers';

export const BYTES_A_TOKEN = 4;

/** Within the 1,500 to 3,000 that Anthropic gives for a page. */
const PDF_PAGE_TOKENS = 2_300;

type Json = Record<string, unknown>;

/** A tool, a block of a message or an item of input: a place where a cached prefix may end. */
interface Part {
  tokens: number;
  /** Of the prompt up to here. */
  digest: string;
  isMarked: boolean;
}

export function tokensIn(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_A_TOKEN);
}

/** What the counting routes answer, and what a call's three kinds of input add up to. */
export function countPrompt(body: Json): number {
  return sum(partsOf(body));
}

/** Caches a prompt up to its last `cache_control`, or all of it for a provider that needs none. */
export class PromptCache {
  private readonly prefixes = new Set<string>();

  use(body: Json, isAutomatic: boolean): Pick<Used, 'input' | 'cacheRead' | 'cacheWrite'> {
    const parts = partsOf(body);
    const ends = isAutomatic ? parts.slice(-1) : parts.filter(({ isMarked }) => isMarked);
    const cached = parts.slice(0, parts.findLastIndex((part) => ends.includes(part)) + 1);
    const hits = cached.findLastIndex(({ digest }) => this.prefixes.has(digest)) + 1;
    for (const { digest } of ends) this.prefixes.add(digest);
    return {
      cacheRead: sum(cached.slice(0, hits)),
      cacheWrite: sum(cached.slice(hits)),
      input: sum(parts.slice(cached.length)),
    };
  }
}

function partsOf(body: Json): Part[] {
  const list = (value: unknown): Json[] =>
    typeof value === 'string' ? [{ type: 'text', text: value }] : ([value ?? []].flat() as Json[]);
  const blocks = [
    ...['tools', 'system', 'systemInstruction', 'input', 'contents'].flatMap((at) =>
      list(body[at]),
    ),
    ...list(body['messages']).flatMap(({ content }) => list(content)),
  ];
  let digest = String(body['model']);
  return blocks.map(({ cache_control, ...block }) => {
    let pages = 0;
    const text = JSON.stringify(block, (_, value) => {
      if (value?.media_type !== 'application/pdf') return value;
      pages += atob(value.data).match(/\/Type\s*\/Page\b/g)?.length ?? 0;
      return undefined;
    });
    digest = hash('sha256', digest + text);
    const tokens = Math.ceil(Buffer.byteLength(text) / BYTES_A_TOKEN) + pages * PDF_PAGE_TOKENS;
    return { tokens, digest, isMarked: cache_control !== undefined };
  });
}

function sum(parts: Part[]): number {
  return parts.reduce((total, { tokens }) => total + tokens, 0);
}
