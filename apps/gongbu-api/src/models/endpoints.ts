import type { ModelDialect } from '@hubu/contracts/gongbu';
import type { ModelApi } from './apis/api';
import { chat } from './apis/chat';
import { compact } from './apis/compact';
import { embedContent } from './apis/embed-content';
import { embeddings } from './apis/embeddings';
import { generateContent } from './apis/generate-content';
import { messages } from './apis/messages';
import { responses } from './apis/responses';

export type FileAction = 'upload' | 'resume' | 'list' | 'get' | 'delete' | 'download';

/** A route under a provider's name and version. Gemini's name their model in the path. */
export type Endpoint = { method: string; path: RegExp } & (
  | { does: 'call'; api: ModelApi; query?: string }
  | { does: 'count'; api: ModelApi; field: string }
  | { does: 'list' }
  | { does: 'files'; action: FileAction }
);

export type BodyEndpoint = Exclude<Endpoint, { does: 'list' | 'files' }>;

const method = 'POST';

const MODEL_LIST: Endpoint = { method: 'GET', path: /^\/models(?:\/(.+))?$/, does: 'list' };

function files(method: string, path: string, action: FileAction): Endpoint {
  return { method, path: new RegExp(`^${path}$`), does: 'files', action };
}

const FILE = '/files/([\\w-]{1,128})';
const FILE_RECORDS = [
  files('GET', '/files', 'list'),
  files('GET', FILE, 'get'),
  files('DELETE', FILE, 'delete'),
];
const FORM_FILES = [
  ...FILE_RECORDS,
  files('POST', '/files', 'upload'),
  files('GET', `${FILE}/content`, 'download'),
];

function geminiPath(action: string): RegExp {
  return new RegExp(`^/models/([\\w.-]{1,128}):${action}$`);
}

const ENDPOINTS: Record<ModelDialect, readonly Endpoint[]> = {
  openai: [
    { method, path: /^\/chat\/completions$/, does: 'call', api: chat },
    { method, path: /^\/responses$/, does: 'call', api: responses },
    { method, path: /^\/responses\/compact$/, does: 'call', api: compact },
    {
      method,
      path: /^\/responses\/input_tokens$/,
      does: 'count',
      api: responses,
      field: 'input_tokens',
    },
    { method, path: /^\/embeddings$/, does: 'call', api: embeddings },
    MODEL_LIST,
    ...FORM_FILES,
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
    ...FORM_FILES,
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
    { method, path: geminiPath('embedContent'), does: 'call', api: embedContent },
    { method, path: geminiPath('batchEmbedContents'), does: 'call', api: embedContent },
    {
      method,
      path: geminiPath('countTokens'),
      does: 'count',
      api: generateContent,
      field: 'totalTokens',
    },
    MODEL_LIST,
    ...FILE_RECORDS,
    files('POST', '/upload/v1(?:alpha|beta)?/files', 'resume'),
    files('GET', `${FILE}:download`, 'download'),
  ],
};

export function findEndpoint(
  dialect: ModelDialect,
  method: string | undefined,
  path: string,
): Endpoint | undefined {
  return ENDPOINTS[dialect].find((each) => each.method === method && each.path.test(path));
}
