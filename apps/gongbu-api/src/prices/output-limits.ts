import type { ModelPrice } from './price-book';

/**
 * The most that a model writes in one call, by the book's name for it. genai-prices has none, so
 * these follow the model profiles of LangChain's provider packages, where those list the model.
 */
const MODELS_BY_LIMIT: [limit: number, models: string][] = [
  [4096, 'gpt-3.5-turbo gpt-3.5-turbo-1106 gpt-4-turbo gpt-4o-2024-05-13'],
  [4096, 'claude-3-haiku claude-3-sonnet claude-3-opus-latest'],
  [8192, 'gpt-4 claude-3-5-haiku-latest claude-3-5-sonnet'],
  [8192, 'gemini-1.5-flash gemini-1.5-pro gemini-2.0-flash gemini-2.0-flash-lite'],
  [16_384, 'gpt-4o gpt-4o-mini chatgpt-4o-latest gpt-4o-search-preview gpt-4o-audio-preview'],
  [16_384, 'gpt-audio gpt-audio-mini gpt-5.3 gpt-chat-latest'],
  [32_000, 'claude-opus-4-0 claude-opus-4-1'],
  [32_768, 'gpt-4.1 gpt-4.1-mini gpt-4.1-nano o1-preview'],
  [64_000, 'claude-sonnet-4-0 claude-sonnet-4-5 claude-haiku-4-5 claude-opus-4-5'],
  [65_536, 'o1-mini gemini-2.5-pro gemini-2.5-flash gemini-2.5-flash-lite'],
  [65_536, 'gemini-3-pro-preview gemini-3-flash-preview gemini-3.1-pro-preview'],
  [100_000, 'o1 o1-pro o3 o3-mini o3-pro o4-mini codex-mini'],
  [100_000, 'o3-deep-research o4-mini-deep-research'],
  [128_000, 'gpt-5 gpt-5-mini gpt-5-nano gpt-5.1 gpt-5.2 gpt-5.3-codex gpt-5.4'],
  [128_000, 'gpt-5.1-codex-mini gpt-5.2-pro gpt-5.4-pro gpt-5.5-pro'],
  [128_000, 'claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-opus-5 claude-opus-5-5'],
  [128_000, 'claude-sonnet-4-6 claude-sonnet-5 claude-sonnet-5-5 claude-haiku-5-5'],
  [128_000, 'claude-fable-5 claude-fable-5-1'],
  [130_000, 'gpt-5.5'],
  [272_000, 'gpt-5-pro'],
];

const LIMITS = new Map(
  MODELS_BY_LIMIT.flatMap(([limit, models]) => models.split(' ').map((model) => [model, limit])),
);

/** OpenAI prices these as the model that they come from, but they write less. */
const CHAT_VARIANT = /^gpt-.*-chat(-latest)?$/;
const CHAT_VARIANT_LIMIT = 16_384;

export function outputLimits(
  { model, askedAs }: { model: string; askedAs: string },
  operatorsLimit: number | undefined,
): Pick<ModelPrice, 'defaultOutputTokens' | 'maxOutputTokens'> {
  const limit = CHAT_VARIANT.test(askedAs) ? CHAT_VARIANT_LIMIT : LIMITS.get(model);
  return {
    defaultOutputTokens: operatorsLimit,
    // A lower default does not stop a request from asking for all that the model can write.
    maxOutputTokens: limit && Math.max(limit, operatorsLimit ?? 0),
  };
}
