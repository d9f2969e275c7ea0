import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { ANSWER_FORMATS, formatEvent, type Answer, type ToolCall } from '@hubu/model-answers';
import { listenOnLoopback } from '@hubu/testing';
import { sendOverload, type Api, type Overload } from './overloads';
import { chargeFor } from './price-list';
import { BYTES_A_TOKEN, countPrompt, PromptCache, tokensIn } from './prompt-tokens';

/** What the model would do in one turn, if the request's caps let it. */
export interface Turn {
  text?: string;
  call?: ToolCall;
  thinkingTokens?: number;
  /** It thinks less where the cap would otherwise cut its answer. */
  heedsCap?: boolean;
  /** The provider fails instead, and bills nothing. */
  overload?: Overload;
}

/** Each `yield` gives back the end of the client's next request, which has the tool's result. */
export type Script = Generator<Turn, void, string>;

/** Anthropic, OpenAI and Google on one loopback port, with a model that follows a script. */
export interface ScriptedProvider {
  origin: string;
  /** Starts a new script, and a new bill. */
  play(script: Script): void;
  /** Each answer that was billed, and its charge in 10^-12 dollars. */
  readonly bill: { answer: Answer; charge: bigint }[];
  readonly total: bigint;
  close(): Promise<void>;
}

interface Body extends Record<string, unknown> {
  model?: string;
  tools?: { type?: string; max_uses?: number }[];
  max_tokens?: number;
  max_output_tokens?: number;
  generationConfig?: { maxOutputTokens?: number; responseJsonSchema?: object };
}

const PATHS: [RegExp, Api][] = [
  [/^\/v1\/messages\b/, 'messages'],
  [/^\/v1\/responses\b/, 'responses'],
  [/^\/v1beta\/models\/([^:]+):/, 'generateContent'],
];
const COUNT_PATH = /\/(input_tokens|count_tokens)\b|:countTokens/;

const SEARCHES_WANTED = 2;
const PAGES_A_SEARCH = 10;
const FOUND_PAGE_TOKENS = 900;

export async function startScriptedProvider(): Promise<ScriptedProvider> {
  let script: Script | undefined;
  let cache = new PromptCache();
  const bill: ScriptedProvider['bill'] = [];

  function serve(url: string, body: Body, response: ServerResponse): void {
    const [pattern, api] = PATHS.find(([each]) => each.test(url)) ?? [];
    if (!api) throw new Error(`The provider has no route ${url}.`);
    if (COUNT_PATH.test(url)) {
      const tokens = countPrompt((body['generateContentRequest'] as Body) ?? body);
      return sendJson(response, 200, { input_tokens: tokens, totalTokens: tokens });
    }

    const model = pattern?.exec(url)?.[1] ?? String(body.model);
    const turn = sideTurn(body) ?? script?.next(lastItems(body)).value;
    if (!turn) throw new Error('The script has ended.');
    const prompt = turn.overload
      ? { input: countPrompt(body) }
      : cache.use({ ...body, model }, api !== 'messages');
    const answer = answerTo(
      body,
      model,
      turn,
      api === 'generateContent' ? googleUse(prompt) : prompt,
    );
    if (turn.overload) return sendOverload(response, api, turn.overload, answer);

    bill.push({ answer, charge: chargeFor(model, answer.used) });
    const format = ANSWER_FORMATS[api];
    if (!body['stream'] && !url.includes('alt=sse')) {
      return sendJson(response, 200, format.whole(answer));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(format.events(answer).map(formatEvent).join(''));
  }

  const server = await listenOnLoopback((request, response) => {
    json(request)
      .then((body) => serve(request.url ?? '', body as Body, response))
      .catch(({ message }) => sendJson(response, 400, { error: { message } }));
  });
  return {
    ...server,
    bill,
    get total() {
      return bill.reduce((sum, { charge }) => sum + charge, 0n);
    },
    play(next) {
      [script, cache, bill.length] = [next, new PromptCache(), 0];
    },
  };
}

type Prompt = Omit<Answer['used'], 'output'>;

/** Google reports no writes to its cache: they are plain input. */
function googleUse({ input, cacheRead, cacheWrite = 0 }: Prompt): Prompt {
  return { input: input + cacheWrite, cacheRead };
}

/** The answer to a call that a client makes for its own ends, outside the conversation. */
function sideTurn(body: Body): Turn | undefined {
  if (body.generationConfig?.responseJsonSchema) {
    return { text: '{"complexity_reasoning":"Plain.","complexity_score":10}', thinkingTokens: 100 };
  }
  if (searchTool(body)) return { text: 'The pages agree. '.repeat(100) };
  if (/You are a title generator/.test(JSON.stringify(body))) return { text: 'A title' };
  if (/create a detailed summary/.test(lastItems(body))) {
    return {
      text: `<summary>${'The work goes on. '.repeat(600)}</summary>`,
      thinkingTokens: 1_000,
    };
  }
  return undefined;
}

function searchTool({ tools }: Body): { max_uses?: number } | undefined {
  return tools?.find(({ type }) => type?.startsWith('web_search_'));
}

/** Whatever follows the model's own last words. */
function lastItems(body: Body): string {
  const items = [body['messages'] ?? body['input'] ?? body['contents']].flat() as {
    role?: string;
  }[];
  const own = items.findLastIndex(({ role }) => role === 'assistant' || role === 'model');
  return JSON.stringify(items.slice(own + 1));
}

/** Thinking comes first, so a low cap loses the tool call, then the text. */
function answerTo(request: Body, model: string, turn: Turn, prompt: Prompt): Answer {
  const { text = 'Working.', call, thinkingTokens = 0 } = turn;
  const { max_tokens, max_output_tokens, generationConfig } = request;
  const cap = max_tokens ?? max_output_tokens ?? generationConfig?.maxOutputTokens ?? Infinity;
  const wanted = tokensIn(text) + (call ? tokensIn(call) : 0);
  const reasoning = Math.min(thinkingTokens, turn.heedsCap ? cap - wanted : cap);
  const output = Math.min(wanted, cap - reasoning);
  const isCutShort = output < wanted;

  const tool = searchTool(request);
  const searches = tool ? Math.min(SEARCHES_WANTED, tool.max_uses ?? Infinity) : 0;
  // After each search the model runs again, on the prompt and all that has been found so far.
  const readings = (searches * (searches + 1)) / 2;
  const reread = searches * countPrompt(request) + readings * PAGES_A_SEARCH * FOUND_PAGE_TOKENS;
  const opaque = (tokens: number): string => 'x'.repeat(tokens * BYTES_A_TOKEN);
  return {
    id: randomUUID().replaceAll('-', ''),
    model,
    request,
    pieces: [text.slice(0, output * BYTES_A_TOKEN)],
    calls: call && !isCutShort ? [call] : [],
    signature: opaque(reasoning),
    found: Array(searches).fill(Array(PAGES_A_SEARCH).fill(opaque(FOUND_PAGE_TOKENS))),
    isCutShort,
    used: { ...prompt, input: prompt.input + reread, output, reasoning, searches },
  };
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
