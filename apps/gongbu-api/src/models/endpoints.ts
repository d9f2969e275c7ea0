import type { ModelDialect } from '@hubu/contracts/gongbu';
import type { ModelApi } from './apis/api';
import { chat } from './apis/chat';
import { embeddings } from './apis/embeddings';
import { generateContent } from './apis/generate-content';
import { messages } from './apis/messages';
import { responses } from './apis/responses';

/** A route under a provider's name and version. Gemini's name their model in the path. */
export type Endpoint = { method: string; path: RegExp } & (
  | { does: 'call'; api: ModelApi; query?: string }
  | { does: 'count'; api: ModelApi; field: string }
  | { does: 'list' }
);

export type BodyEndpoint = Exclude<Endpoint, { does: 'list' }>;

const method = 'POST';

const MODEL_LIST: Endpoint = { method: 'GET', path: /^\/models(?:\/(.+))?$/, does: 'list' };

function geminiPath(action: string): RegExp {
  return new RegExp(`^/models/([\\w.-]{1,128}):${action}$`);
}

const ENDPOINTS: Record<ModelDialect, readonly Endpoint[]> = {
  openai: [
    { method, path: /^\/chat\/completions$/, does: 'call', api: chat },
    { method, path: /^\/responses$/, does: 'call', api: responses },
    {
      method,
      path: /^\/responses\/input_tokens$/,
      does: 'count',
      api: responses,
      field: 'input_tokens',
    },
    { method, path: /^\/embeddings$/, does: 'call', api: embeddings },
    MODEL_LIST,
  ],
  anthropic: [
    { method, path: /^\/messages$/, does: 'call', api: messages },
    {
      method,
      path: /^\/messages\/count_tokens$/,
      does: 'count',
      api: messages,
      field: 'input_tokens',
    },
    MODEL_LIST,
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
    MODEL_LIST,
  ],
};

export function findEndpoint(
  dialect: ModelDialect,
  method: string | undefined,
  path: string,
): Endpoint | undefined {
  return ENDPOINTS[dialect].find((each) => each.method === method && each.path.test(path));
}
