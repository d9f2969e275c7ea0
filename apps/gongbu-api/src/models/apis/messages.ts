import { isGiven } from '@hubu/contracts';
import { stringifyJson } from '@hubu/json';
import { STANDARD_TIER, type Usage } from '../../prices/usage';
import {
  BUILT_IN_TOOL_TOKENS,
  IMAGE_TOKENS,
  MAX_SEARCHES,
  SEARCH_RESULT_TOKENS,
  TOOL_PROMPT_TOKENS,
  type Demand,
} from '../cost/demand';
import { countIn, nameIn, objectIn, objectsIn, pick, type Json, type ModelApi } from './api';

const CLIENT_TOOLS = /^(bash|text_editor|computer|memory|wait|(browser|computer)_toolset)_\d{8}$/;
const SEARCH = /^web_search_\d{8}$/;
const TOOL_SEARCH = /^tool_search_tool_(regex|bm25)(_\d{8})?$/;

/** An allowance: tool search has no fee and no `max_uses`, and runs the model again each time. */
const TOOL_SEARCHES = 10;

const COUNTED_FIELDS = [
  'model',
  'messages',
  'system',
  'thinking',
  'tool_choice',
  'context_management',
  'output_config',
  'output_format',
];

export const messages: ModelApi = {
  name: 'messages',

  bound(body, demand) {
    demand.forbid(body, ['mcp_servers', 'container', 'fallbacks']);
    boundTier(body, demand);
    demand.isStored = isGiven(body['thread']) || isGiven(body['diagnostics']);
    demand.refer(objectIn(body['thread'])['previous_message_id']);
    demand.refer(objectIn(body['diagnostics'])['previous_message_id']);

    const tools = objectsIn(body['tools']);
    if (tools.length > 0) demand.hiddenTokens += TOOL_PROMPT_TOKENS;
    for (const tool of tools) boundTool(tool, demand);
    noteCache(body, demand);
    const loaded = [body['system'], body['messages']]
      .flatMap(objectsIn)
      .flatMap((block) => boundBlock(block, demand));
    demand.hiddenTokens += bytesOfDefinitions(loaded, tools);

    // `max_tokens` holds for one run of the model, and each search or compaction starts another.
    // Every run reads the results of all the searches before it.
    const { searches } = demand;
    const edits = objectsIn(objectIn(body['context_management'])['edits']);
    const compactions = edits.filter(({ type }) => !/^clear_/.test(nameIn(type))).length;
    demand.passes += searches + compactions;
    const readings = (searches * (searches + 1)) / 2 + searches * (demand.passes - searches - 1);
    demand.resultTokens += readings * SEARCH_RESULT_TOKENS;
    demand.outputTokens =
      body['max_tokens'] === 0 ? 0 : demand.cap('max_tokens', body['max_tokens']);
    body['max_tokens'] = demand.outputTokens;
  },

  counting(body) {
    const tools = objectsIn(body['tools']);
    // A count leaves out the deferred tools that the provider's search would load.
    if (isGiven(body['thread']) || tools.some(isToolSearch)) return undefined;
    const counted = tools.filter((tool) => !isSearch(tool));
    return {
      path: '/messages/count_tokens',
      body: { ...pick(body, COUNTED_FIELDS), tools: counted.length > 0 ? counted : undefined },
      field: 'input_tokens',
      uncountedTokens: (tools.length - counted.length) * BUILT_IN_TOOL_TOKENS,
    };
  },

  reader(reading, demand) {
    const reported: Json = {};
    return (event) => {
      const { type } = event;
      const message = type === 'message_start' ? objectIn(event['message']) : event;
      reading.id ??= message['id'];
      if (type === 'error') reading.hasFailed = true;
      if (type === 'content_block_start' || type === 'content_block_delta') {
        const { text, thinking, partial_json } = objectIn(event['delta']);
        reading.noteOutput(text, thinking, partial_json);
      }
      if (isGiven(message['usage'])) {
        // Each is a running total, and a later one may be lower: never add, never take the most.
        for (const [field, value] of Object.entries(objectIn(message['usage']))) {
          if (isGiven(value)) reported[field] = value;
        }
        reading.usage = usageOf(reported, demand);
        const isLast = type === 'message' || isGiven(objectIn(event['delta'])['stop_reason']);
        reading.isFinal = isLast;
      }
      return false;
    };
  },
};

function boundTier({ service_tier, speed, inference_geo }: Json, demand: Demand): void {
  if (isGiven(service_tier) && service_tier !== 'auto' && service_tier !== 'standard_only') {
    demand.unmeterable('service_tier', 'is neither auto nor standard_only');
  }
  if (isGiven(speed)) demand.serveAs('speed', nameIn(speed));
  if (isGiven(inference_geo) && inference_geo !== 'global') {
    demand.serveAs('inference_geo', `geo:${nameIn(inference_geo)}`);
  }
}

function isSearch({ type }: Json): boolean {
  return SEARCH.test(nameIn(type));
}

function isToolSearch({ type }: Json): boolean {
  return TOOL_SEARCH.test(nameIn(type));
}

/** The provider puts a tool's whole definition in place of each reference to it. */
function bytesOfDefinitions(names: unknown[], tools: Json[]): number {
  if (names.length === 0) return 0;
  const sizes = new Map(
    tools.map((tool) => [tool['name'], Buffer.byteLength(stringifyJson(tool))]),
  );
  // The first of each is among the request's own bytes.
  const seen = new Set<unknown>();
  let bytes = 0;
  for (const name of names) {
    if (seen.has(name)) bytes += sizes.get(name) ?? 0;
    seen.add(name);
  }
  return bytes;
}

function boundTool(tool: Json, demand: Demand): void {
  noteCache(tool, demand);
  const type = tool['type'] ?? 'custom';
  if (type === 'custom') return;
  demand.hiddenTokens += BUILT_IN_TOOL_TOKENS;
  if (isSearch(tool)) {
    const asked = demand.count('max_uses', tool['max_uses']);
    const uses = Math.min(asked ?? MAX_SEARCHES, MAX_SEARCHES);
    tool['max_uses'] = uses;
    demand.search(uses);
  } else if (isToolSearch(tool)) {
    demand.passes += TOOL_SEARCHES;
  } else if (!CLIENT_TOOLS.test(nameIn(type))) {
    demand.unknownTool(type);
  }
}

/** Gives the name in each reference to a deferred tool. */
function boundBlock(block: Json, demand: Demand): unknown[] {
  noteCache(block, demand);
  const { type } = block;
  const source = objectIn(block['source']);
  demand.refer(block['file_id'] ?? source['file_id']);
  if (type === 'image') {
    demand.image(IMAGE_TOKENS, source['data']);
  } else if (type === 'document') {
    if (source['type'] !== 'text' && source['type'] !== 'content') demand.document();
  } else if (type === 'tool_addition') {
    const { definition } = objectIn(block['tool']);
    if (definition) boundTool(objectIn(definition), demand);
  }
  if (type === 'tool_reference') return [block['tool_name']];
  const inner = objectsIn(block['content'] ?? source['content'] ?? block['tool_references']);
  return inner.flatMap((each) => boundBlock(each, demand));
}

function noteCache(holder: Json, demand: Demand): void {
  if ((objectIn(holder['cache_control'])['ttl'] ?? '5m') !== '5m') demand.hasLongCache = true;
}

/** Cached tokens come on top of `input_tokens`, and a compaction's on top of them all. */
function usageOf(reported: Json, demand: Demand): Usage {
  const compactions = objectsIn(reported['iterations']).filter(({ type }) => type === 'compaction');
  const total = (read: (part: Json) => number): number =>
    [reported, ...compactions].reduce((sum, part) => sum + read(part), 0);
  const written = total((part) => countIn(part['cache_creation_input_tokens']));
  const long = total((part) =>
    countIn(objectIn(part['cache_creation'])['ephemeral_1h_input_tokens']),
  );
  return {
    tokens: {
      input: total((part) => countIn(part['input_tokens'], NaN)),
      cacheRead: total((part) => countIn(part['cache_read_input_tokens'])),
      cacheWrite: Math.max(written - long, 0),
      cacheWriteLong: Math.min(written, long),
      output: total((part) => countIn(part['output_tokens'], NaN)),
    },
    reasoningTokens: countIn(objectIn(reported['output_tokens_details'])['thinking_tokens']),
    searches: countIn(objectIn(reported['server_tool_use'])['web_search_requests']),
    tier: servedTier(reported, demand),
  };
}

/** A region or a service tier changes the price only for the models that have one for it. */
function servedTier(
  { speed, inference_geo, service_tier }: Json,
  demand: Demand,
): string | undefined {
  if (speed === 'fast') return speed;
  const geo = typeof inference_geo === 'string' ? `geo:${inference_geo}` : undefined;
  const priced = [geo, service_tier].find(
    (tier): tier is string => typeof tier === 'string' && demand.price.serviceTiers.has(tier),
  );
  const isTold = isGiven(demand.tier === 'fast' ? speed : inference_geo);
  return priced ?? (isTold ? STANDARD_TIER : undefined);
}
