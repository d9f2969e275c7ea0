import { isGiven } from '@hubu/contracts';
import { stringifyJson } from '@hubu/json';
import { STANDARD_TIER, type Usage } from '../../prices/usage';
import {
  BUILT_IN_TOOL_TOKENS,
  FETCHED_TOKENS,
  IMAGE_TOKENS,
  SEARCH_RESULT_TOKENS,
  TOOL_PROMPT_TOKENS,
  USEFUL_OUTPUT_TOKENS,
  type Demand,
} from '../cost/demand';
import { AMPLE } from '../cost/limits';
import {
  countIn,
  nameIn,
  objectIn,
  objectsIn,
  pick,
  type Json,
  type ModelApi,
  type Reading,
} from './api';

const CLIENT_TOOLS = /^(bash|text_editor|computer|memory|wait|(browser|computer)_toolset)_\d{8}$/;
const WEB_TOOL = /^web_(search|fetch)_\d{8}$/;
const TOOL_SEARCH = /^tool_search_tool_(regex|bm25)(_\d{8})?$/;

/** Anthropic pauses a turn after this many rounds of its own tools. */
const MAX_ROUNDS = 10;

const LEAST_THINKING_TOKENS = 1024;

/** `max_tokens` holds for one run of the model, and each use of such a tool starts another. */
const SERVER_TOOL = { resultTokens: 0, rerunsModel: true, isShown: true };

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

    const edits = objectsIn(objectIn(body['context_management'])['edits']);
    const compactions = edits.filter(({ type }) => !/^clear_/.test(nameIn(type))).length;
    if (compactions > 0) demand.serverTool({ ...SERVER_TOOL, uses: compactions });
    // A model that has used up a tool may ask for it again, be refused, and run once more.
    if (demand.asked.searches > 0) demand.serverTool({ ...SERVER_TOOL, uses: 1 });
    if (body['max_tokens'] !== 0) writeCap(body, demand);
  },

  counting(body) {
    const tools = objectsIn(body['tools']);
    // A count leaves out the deferred tools that the provider's search would load.
    if (isGiven(body['thread']) || tools.some(isToolSearch)) return undefined;
    const counted = tools.filter((tool) => !isWebTool(tool));
    return {
      path: '/messages/count_tokens',
      body: { ...pick(body, COUNTED_FIELDS), tools: counted.length > 0 ? counted : undefined },
      field: 'input_tokens',
      uncountedTokens: (tools.length - counted.length) * BUILT_IN_TOOL_TOKENS,
    };
  },

  requestWith: (content) => ({ messages: [{ role: 'user', content }] }),

  reader(reading, demand) {
    const reported: Json = {};
    return (event) => {
      const { type } = event;
      const message = type === 'message_start' ? objectIn(event['message']) : event;
      reading.id ??= message['id'];
      if (type === 'error') reading.hasFailed = true;
      if (type === 'content_block_start') readBlock(objectIn(event['content_block']), reading);
      if (type === 'content_block_delta') {
        const { text, thinking, partial_json } = objectIn(event['delta']);
        if (thinking) reading.noteThinking(thinking);
        else reading.noteOutput(text, partial_json);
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

function readBlock(block: Json, reading: Reading): void {
  const type = nameIn(block['type']);
  if (type === 'server_tool_use' || type === 'compaction') reading.usesShown++;
  if (/thinking$|^compaction$/.test(type)) reading.noteThinking();
  else reading.noteOutput(type.endsWith('tool_use') ? stringifyJson(block) : block['text']);
}

/** The API requires a cap, and one that is above any budget for thinking. */
function writeCap(body: Json, demand: Demand): void {
  const { defaultOutputTokens, maxOutputTokens = AMPLE.outputTokens } = demand.price;
  const asked = body['max_tokens'] ?? defaultOutputTokens ?? maxOutputTokens;
  const cap = demand.cap('max_tokens', asked) ?? maxOutputTokens;
  body['max_tokens'] = cap;
  const thinking = objectIn(body['thinking']);
  const budget = thinking['budget_tokens'];
  if (typeof budget !== 'number') return;
  demand.leastOutputTokens += LEAST_THINKING_TOKENS;
  // Each change to it empties the prompt cache, so it comes down by halves.
  const most = 2 ** Math.floor(Math.log2(cap - USEFUL_OUTPUT_TOKENS));
  if (demand.isLowered && budget > cap - USEFUL_OUTPUT_TOKENS) thinking['budget_tokens'] = most;
}

function boundTier({ service_tier, speed, inference_geo }: Json, demand: Demand): void {
  if (isGiven(service_tier) && service_tier !== 'auto' && service_tier !== 'standard_only') {
    demand.unmeterable('service_tier', 'is neither auto nor standard_only');
  }
  if (isGiven(speed)) demand.serveAs('speed', nameIn(speed));
  if (isGiven(inference_geo) && inference_geo !== 'global') {
    demand.serveAs('inference_geo', `geo:${nameIn(inference_geo)}`);
  }
}

function isWebTool({ type }: Json): boolean {
  return WEB_TOOL.test(nameIn(type));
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
  if (isWebTool(tool)) {
    const isSearch = nameIn(type).startsWith('web_search');
    const pageTokens = demand.count('max_content_tokens', tool['max_content_tokens']) ?? 0;
    tool['max_uses'] = demand.serverTool({
      ...SERVER_TOOL,
      uses: demand.count('max_uses', tool['max_uses']) ?? MAX_ROUNDS,
      resultTokens: isSearch ? SEARCH_RESULT_TOKENS : Math.max(pageTokens, FETCHED_TOKENS),
      hasFee: isSearch,
      takesLimit: true,
    });
  } else if (isToolSearch(tool)) {
    demand.serverTool({ ...SERVER_TOOL, uses: MAX_ROUNDS });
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
    (tier): tier is string => tier === demand.tier || demand.price.serviceTiers.has(nameIn(tier)),
  );
  const isTold = isGiven(demand.tier === 'fast' ? speed : inference_geo);
  return priced ?? (isTold ? STANDARD_TIER : undefined);
}
