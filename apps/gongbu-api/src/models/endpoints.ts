import type { ModelDialect } from '@hubu/contracts/gongbu';
import type { ModelApi } from './apis/api';
import { chat } from './apis/chat';
import { embeddings } from './apis/embeddings';
import { generateContent } from './apis/generate-content';
import { messages } from './apis/messages';
import { responses } from './apis/responses';

/** A route that Gongbu serves under a provider's name. Gemini's name their model in the path. */
export type Endpoint = { method: string; path: RegExp } & (
  | { does: 'call'; api: ModelApi; query?: string }
  | { does: 'count'; api: ModelApi; field: string }
  | { does: 'list' }
);

export type BodyEndpoint = Exclude<Endpoint, { does: 'list' }>;

const method = 'POST';

function geminiPath(action: string): RegExp {
  return new RegExp(`^/v1beta/models/([\\w.-]{1,128}):${action}$`);
}

export const ENDPOINTS: Record<ModelDialect, readonly Endpoint[]> = {
  openai: [
    { method, path: /^\/v1\/chat\/completions$/, does: 'call', api: chat },
    { method, path: /^\/v1\/responses$/, does: 'call', api: responses },
    { method, path: /^\/v1\/embeddings$/, does: 'call', api: embeddings },
    { method: 'GET', path: /^\/v1\/models(?:\/(.+))?$/, does: 'list' },
  ],
  anthropic: [
    { method, path: /^\/v1\/messages$/, does: 'call', api: messages },
    {
      method,
      path: /^\/v1\/messages\/count_tokens$/,
      does: 'count',
      api: messages,
      field: 'input_tokens',
    },
    { method: 'GET', path: /^\/v1\/models(?:\/(.+))?$/, does: 'list' },
  ],
  gemini: [
    { method, path: geminiPath('generateContent'), does: 'call', api: generateContent },
    {
      method,
      path: geminiPath('streamGenerateContent'),
      does: 'call',
      api: generateContent,
      query: 'alt=sse',
    },
    {
      method,
      path: geminiPath('countTokens'),
      does: 'count',
      api: generateContent,
      field: 'totalTokens',
    },
    { method: 'GET', path: /^\/v1beta\/models(?:\/(.+))?$/, does: 'list' },
  ],
};
