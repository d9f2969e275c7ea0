import { namedEvent, totalsOf, type AnswerFormat, type Used } from './answer';

const STOP = { stop_reason: 'end_turn', stop_sequence: null };

export const messages: AnswerFormat = {
  whole: ({ id, model, pieces, used }) => ({
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [{ type: 'text', text: pieces.join('') }],
    ...STOP,
    usage: { ...inputUsage(used), ...outputUsage(used) },
  }),

  events(answer) {
    const { pieces, used } = answer;
    const usage = { ...inputUsage(used), output_tokens: 1 };
    const message = { ...messages.whole(answer), content: [], stop_reason: null, usage };
    return [
      namedEvent('message_start', { message }),
      namedEvent('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
      ...pieces.map((text) =>
        namedEvent('content_block_delta', { index: 0, delta: { type: 'text_delta', text } }),
      ),
      namedEvent('content_block_stop', { index: 0 }),
      namedEvent('message_delta', {
        delta: STOP,
        usage: { input_tokens: used.input, cache_read_input_tokens: null, ...outputUsage(used) },
      }),
      namedEvent('message_stop'),
    ];
  },
};

function inputUsage(used: Used): object {
  return {
    input_tokens: used.input,
    cache_read_input_tokens: used.cacheRead ?? 0,
    cache_creation_input_tokens: totalsOf(used).written,
    cache_creation: {
      ephemeral_5m_input_tokens: used.cacheWrite ?? 0,
      ephemeral_1h_input_tokens: used.cacheWriteLong ?? 0,
    },
    service_tier: 'standard',
    speed: used.tier ?? 'standard',
  };
}

function outputUsage(used: Used): object {
  return {
    output_tokens: totalsOf(used).output,
    output_tokens_details: { thinking_tokens: used.reasoning ?? 0 },
    server_tool_use: { web_search_requests: used.searches ?? 0, web_fetch_requests: 0 },
  };
}
