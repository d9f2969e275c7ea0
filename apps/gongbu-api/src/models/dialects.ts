import type { ModelDialect } from '@hubu/contracts/gongbu';
import { modelStatus, type ModelRefusal } from './refusals';

/** What differs between the providers, whichever of their APIs is called. */
export interface Dialect {
  keyHeader(key: string): Record<string, string>;
  /** Its SDK adds this to the base URL. */
  versionPath: string;
  /** The only ones passed on, so that no credential, organization or project ever is. */
  requestHeaders: readonly string[];
  errorBody(refusal: ModelRefusal): object;
  /** The name of the event that carries an error body in a stream. */
  errorEvent?: string;
  describeModel(model: string): object;
  listModels(models: string[]): object;
}

const ANTHROPIC_ERROR_TYPES: Partial<Record<number, string>> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  413: 'request_too_large',
};

const GOOGLE_STATUSES: Partial<Record<number, string>> = {
  401: 'UNAUTHENTICATED',
  402: 'FAILED_PRECONDITION',
  424: 'ABORTED',
  500: 'INTERNAL',
  503: 'UNAVAILABLE',
};

const openai: Dialect = {
  keyHeader: (key) => ({ authorization: `Bearer ${key}` }),
  versionPath: '',
  requestHeaders: ['user-agent', 'openai-beta', 'x-client-request-id'],
  errorBody: ({ code, message, details }) => ({
    error: { message, type: code, param: null, code, ...details },
  }),
  describeModel: (id) => ({ id, object: 'model', created: 0, owned_by: 'system' }),
  listModels: (models) => ({ object: 'list', data: models.map(openai.describeModel) }),
};

const anthropic: Dialect = {
  keyHeader: (key) => ({ 'x-api-key': key }),
  versionPath: '/v1',
  requestHeaders: ['user-agent', 'anthropic-version', 'anthropic-beta'],
  errorBody: ({ code, message, details }) => ({
    type: 'error',
    error: {
      type: ANTHROPIC_ERROR_TYPES[modelStatus[code]] ?? 'api_error',
      message,
      code,
      ...details,
    },
  }),
  errorEvent: 'error',
  describeModel: (id) => ({ type: 'model', id, display_name: id, created_at: new Date(0) }),
  listModels: (models) => ({
    data: models.map(anthropic.describeModel),
    has_more: false,
    first_id: models.at(0) ?? null,
    last_id: models.at(-1) ?? null,
  }),
};

const gemini: Dialect = {
  keyHeader: (key) => ({ 'x-goog-api-key': key }),
  versionPath: '/v1beta',
  requestHeaders: ['user-agent', 'x-goog-api-client'],
  errorBody: ({ code, message, details }) => ({
    error: {
      code: modelStatus[code],
      message,
      status: GOOGLE_STATUSES[modelStatus[code]] ?? 'INVALID_ARGUMENT',
      details: [{ reason: code, ...details }],
    },
  }),
  describeModel: (id) => ({ name: `models/${id}`, displayName: id }),
  listModels: (models) => ({ models: models.map(gemini.describeModel) }),
};

export const DIALECTS: Record<ModelDialect, Dialect> = { openai, anthropic, gemini };

export function dialectOf(provider: string): ModelDialect {
  return provider === 'anthropic' || provider === 'gemini' ? provider : 'openai';
}
