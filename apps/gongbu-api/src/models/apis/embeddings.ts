import { isGiven } from '@hubu/contracts';
import { countIn, objectIn, objectsIn, type ModelApi } from './api';

/** A tokenizer may mark where each text begins and ends. */
const TOKENS_AROUND_A_TEXT = 2;

export const embeddings: ModelApi = {
  name: 'embeddings',
  isInputOnly: true,

  bound({ input }, demand) {
    if (Array.isArray(input)) demand.hiddenTokens += input.length * TOKENS_AROUND_A_TEXT;
    if (objectsIn(input).length > 0) demand.unmeterable('input', 'holds more than text or tokens');
  },

  reader: (reading) => (message) => {
    reading.hasFailed = isGiven(message['error']);
    if (!isGiven(message['usage'])) return false;
    const { prompt_tokens, total_tokens } = objectIn(message['usage']);
    const input = countIn(prompt_tokens ?? total_tokens, NaN);
    reading.usage = { tokens: { input }, reasoningTokens: 0, searches: 0 };
    reading.isFinal = true;
    return false;
  },
};
