import { isGiven } from '@hubu/contracts';
import { SEARCH_RESULT_TOKENS, TOOL_PROMPT_TOKENS, type Demand } from '../cost/demand';
import { objectIn, objectsIn, pick, type Json, type ModelApi } from './api';
import { boundShared, COUNT_PATH, IMAGE_TOKENS, noteCache, usageOf } from './openai';

const CAPS = ['max_completion_tokens', 'max_tokens'];
const PROMPT_FIELDS = ['messages', 'tools', 'functions', 'response_format'];
const MAX_CHOICES = 128;

export const chat: ModelApi = {
  name: 'chat',

  bound(body, demand) {
    boundShared(body, demand);
    for (const message of objectsIn(body['messages'])) {
      demand.refer(objectIn(message['audio'])['id']);
      for (const part of objectsIn(message['content'])) boundPart(part, demand);
    }
    for (const { type = 'function' } of objectsIn(body['tools'])) {
      if (type !== 'function' && type !== 'custom') demand.unknownTool(type);
    }
    if (body['tools'] ?? body['functions']) demand.hiddenTokens += TOOL_PROMPT_TOKENS;
    // A search model searches once in every call, whether or not it is given options.
    if (body['web_search_options'] ?? /^gpt-.*-search/.test(demand.price.model)) {
      demand.search(1);
      demand.resultTokens += SEARCH_RESULT_TOKENS;
    }

    // Predicted tokens that the model rejects are billed as output.
    const { prediction } = body;
    const predicted = prediction ? Buffer.byteLength(JSON.stringify(prediction)) : 0;
    const choices = demand.count('n', body['n']) ?? 1;
    if (choices > MAX_CHOICES) demand.unmeterable('n', `is above ${MAX_CHOICES}`);
    demand.outputTokens = (writeCap(body, demand) + predicted) * choices;

    if (body['stream']) {
      const options = objectIn(body['stream_options']);
      demand.hidesUsage = !options['include_usage'];
      body['stream_options'] = { ...options, include_usage: true };
    }
  },

  /** Chat has no counter of its own. As one JSON text, its prompt has no fewer tokens. */
  counting(body, { isOpaque, hiddenTokens }) {
    if (isOpaque) return undefined;
    const input = JSON.stringify(pick(body, PROMPT_FIELDS), (_, value) =>
      value?.type === 'image_url' && objectIn(value.image_url)['url'] ? null : value,
    );
    return {
      path: COUNT_PATH,
      body: { model: body['model'], input },
      field: 'input_tokens',
      uncountedTokens: hiddenTokens,
    };
  },

  reader(reading, demand) {
    let tier: unknown;
    return (message) => {
      reading.id ??= message['id'];
      tier = message['service_tier'] ?? tier;
      if (message['error']) reading.hasFailed = true;
      const choices = objectsIn(message['choices']);
      for (const choice of choices) {
        const said = objectIn(choice['delta'] ?? choice['message']);
        const calls = objectsIn(said['tool_calls']).map((call) => objectIn(call['function']));
        const pieces = [said['content'], said['reasoning_content'], said['refusal']];
        if (pieces.some(Boolean) || calls.length > 0 || said['audio']) {
          reading.noteOutput(...pieces, ...calls.map((call) => call['arguments']));
        }
        const audioId = objectIn(said['audio'])['id'];
        if (audioId) reading.partIds.push(audioId);
        if (choice['finish_reason']) reading.isFinalAtEnd = true;
      }

      if (!isGiven(message['usage'])) return false;
      reading.usage = usageOf(objectIn(message['usage']), ['prompt', 'completion'], tier, demand);
      reading.usage.searches = demand.searches;
      // Some servers give a running total with every piece; OpenAI's one comes alone, at the end.
      const isAlone = choices.length === 0;
      reading.isFinal = isAlone && (reading.hasOutput || reading.isFinalAtEnd);
      return isAlone && demand.hidesUsage;
    };
  },
};

function boundPart(part: Json, demand: Demand): void {
  noteCache(part, demand);
  const { type = 'text' } = part;
  if (type === 'image_url') {
    demand.image(IMAGE_TOKENS, objectIn(part['image_url'])['url']);
  } else if (type === 'input_audio') {
    demand.hasMedia = true;
  } else if (type !== 'text' && type !== 'refusal') {
    demand.refer(objectIn(part['file'])['file_id']);
    demand.document();
  }
}

/** OpenAI's reasoning models refuse `max_tokens`, and many compatible servers know no other. */
function writeCap(body: Json, demand: Demand): number {
  const given = CAPS.filter((field) => isGiven(body[field]));
  const [first = 'max_completion_tokens'] = given;
  const cap = demand.cap(first, body[first]);
  const fields = demand.provider === 'openai' ? [first, ...given] : ['max_tokens', ...given];
  for (const field of fields) body[field] = cap;
  return cap;
}
