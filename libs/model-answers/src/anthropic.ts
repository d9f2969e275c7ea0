import { namedEvent, totalsOf, type Answer, type AnswerFormat, type Used } from './answer';

/** A content block, and how a stream brings it: what it starts without, then its deltas. */
interface Block {
  whole: object;
  blank?: object;
  deltas?: object[];
}

export const messages: AnswerFormat = {
  whole: (answer) => ({
    id: `msg_${answer.id}`,
    type: 'message',
    role: 'assistant',
    model: answer.model,
    content: blocksOf(answer).map(({ whole }) => whole),
    ...stopOf(answer),
    usage: { ...inputUsage(answer.used), ...outputUsage(answer.used) },
  }),

  events(answer) {
    const { used } = answer;
    const usage = { ...inputUsage(used), output_tokens: 1 };
    const message = { ...messages.whole(answer), content: [], stop_reason: null, usage };
    return [
      namedEvent('message_start', { message }),
      ...blocksOf(answer).flatMap(({ whole, blank, deltas = [] }, index) => [
        namedEvent('content_block_start', { index, content_block: { ...whole, ...blank } }),
        ...deltas.map((delta) => namedEvent('content_block_delta', { index, delta })),
        namedEvent('content_block_stop', { index }),
      ]),
      namedEvent('message_delta', {
        delta: stopOf(answer),
        usage: { input_tokens: used.input, cache_read_input_tokens: null, ...outputUsage(used) },
      }),
      namedEvent('message_stop'),
    ];
  },
};

function blocksOf({ id, pieces, calls = [], found = [], signature }: Answer): Block[] {
  const thinking = {
    whole: { type: 'thinking', thinking: '', signature },
    blank: { signature: '' },
    deltas: [{ type: 'signature_delta', signature }],
  };
  const text = {
    whole: { type: 'text', text: pieces.join('') },
    blank: { text: '' },
    deltas: pieces.map((piece) => ({ type: 'text_delta', text: piece })),
  };
  return [
    ...(signature ? [thinking] : []),
    ...found.flatMap((pages, index) => searchBlocks(`srvtoolu_${index}_${id}`, pages)),
    text,
    ...calls.map((call, index) => callBlock('tool_use', { id: `toolu_${index}_${id}`, ...call })),
  ];
}

function callBlock(type: string, call: { id: string; name: string; input: unknown }): Block {
  return {
    whole: { type, ...call, caller: { type: 'direct' } },
    blank: { input: {} },
    deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(call.input) }],
  };
}

function searchBlocks(id: string, pages: readonly string[]): Block[] {
  const content = pages.map((page, index) => ({
    type: 'web_search_result',
    title: `Page ${index}`,
    url: `https://example.com/${index}`,
    page_age: null,
    encrypted_content: page,
  }));
  return [
    callBlock('server_tool_use', { id, name: 'web_search', input: { query: 'query' } }),
    {
      whole: {
        type: 'web_search_tool_result',
        tool_use_id: id,
        content,
        caller: { type: 'direct' },
      },
    },
  ];
}

function stopOf({ calls, isCutShort }: Answer): object {
  const reason = calls?.length ? 'tool_use' : 'end_turn';
  return { stop_reason: isCutShort ? 'max_tokens' : reason, stop_sequence: null };
}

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
