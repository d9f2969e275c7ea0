import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { PRICED_TOOL, PROVIDER_TIMEOUT_MS, TOOL_UNITS, type Agent, type Arena } from './arena';
import { MAX_OUTPUT_TOKENS, type Kind, type Operation } from './plan';

const PICO_PER_UNIT = 10n ** 6n;
const STALL_MS = PROVIDER_TIMEOUT_MS + 2000;
const HANG_MS = 120_000;

/**
 * What the agent was told.
 * - `charged`: it has the goods, and their cost is stored.
 * - `served`: it has the goods. A stream reaches the agent before its cost can be stored.
 * - `denied`: a limit stopped it.
 * - `unclear`: anything else, a broken connection included.
 */
export type Told = 'charged' | 'served' | 'denied' | 'unclear';

export interface Purchase {
  /** Sends it. It is the same call each time. */
  send(): Promise<Told>;
  /** A model call has no identity, so sending it again would be buying again. */
  mayResend: boolean;
  /** Each time that the provider has charged for it, in millionths of a dollar. */
  bill(): bigint[];
}

export interface Bought {
  agent: Agent;
  purchase: Purchase;
  told: Told;
}

/** Rejects if the stack neither answers nor breaks the connection. */
export function sendOnce(purchase: Purchase): Promise<Told> {
  return new Promise((resolve, reject) => {
    const hung = setTimeout(() => reject(new Error('an operation was never answered')), HANG_MS);
    void purchase
      .send()
      .then(resolve, () => resolve('unclear'))
      .finally(() => clearTimeout(hung));
  });
}

type Seller = (agent: Agent, operation: Operation) => Purchase;

/** For each kind of work: tells the provider how to treat an operation, and gives a way to buy it. */
export function sellersOf(arena: Arena): Record<Kind, Seller> {
  return { image: imageSeller(arena), model: modelSeller(arena), tool: toolSeller(arena) };
}

function imageSeller({ images, imageTarget }: Arena): Seller {
  return (agent, operation) => {
    const prompt = randomUUID();
    const { provider } = operation;
    const fail = provider === 'resets' ? 'reset' : provider === 'cuts' ? 'cut' : undefined;
    images.behave({ ...conduct(operation), fail }, prompt);
    const execution = {
      schema_version: 2,
      target_id: imageTarget,
      input: { prompt, image_size: '1k' },
      input_schema_version: 1,
    };
    const args = { authorization: { reason: prompt }, execution };
    return {
      async send() {
        const { outcome } = await callTool(agent, 'hubu_submit_governed_execution', args, prompt);
        return outcome === 'succeeded' ? 'charged' : outcome === 'denied' ? 'denied' : 'unclear';
      },
      mayResend: true,
      bill: () => images.bill(prompt),
    };
  };
}

function modelSeller({ models, stack }: Arena): Seller {
  return (agent, operation) => {
    const mark = models.expect({
      ...conduct(operation),
      used: { output: operation.outputTokens },
      fail: operation.provider === 'resets' ? 'reset' : undefined,
      cutAfter: operation.provider === 'cuts' ? 2 : undefined,
    });
    const body = JSON.stringify({
      model: 'stand-in-1',
      stream: true,
      max_completion_tokens: MAX_OUTPUT_TOKENS,
      messages: [{ role: 'user', content: mark }],
    });
    const headers = { authorization: `Bearer ${agent.key}`, 'content-type': 'application/json' };
    return {
      async send() {
        const url = `${stack.gongbu.url}/openai/v1/chat/completions`;
        const reply = await request(url, { method: 'POST', headers, body });
        const text = await reply.body.text();
        if (reply.statusCode === 402) return 'denied';
        return text.includes('[DONE]') ? 'served' : 'unclear';
      },
      mayResend: false,
      bill: () => models.bill(mark).map((pico) => pico / PICO_PER_UNIT),
    };
  };
}

/** This provider bills for every call that reaches it. */
function toolSeller({ tools }: Arena): Seller {
  const orders = new Map<unknown, { operation: Operation; bill: bigint[] }>();
  tools.onCall = ({ params }, response) => {
    const order = orders.get(params.arguments?.['mark']);
    order?.bill.push(TOOL_UNITS);
    const provider = order?.operation.provider;
    if (provider === 'hangs') return void setTimeout(() => response.destroy(), STALL_MS);
    if (provider !== 'answers' && provider !== 'rejects') return void response.destroy();
    return { content: [], structuredContent: { ran: true }, isError: provider === 'rejects' };
  };

  return (agent, operation) => {
    const mark = randomUUID();
    const bill: bigint[] = [];
    orders.set(mark, { operation, bill });
    return {
      async send() {
        const { ran, details } = await callTool(agent, PRICED_TOOL, { mark }, mark);
        if (ran) return 'charged';
        return (details as { limit_reached?: object })?.limit_reached ? 'denied' : 'unclear';
      },
      mayResend: true,
      bill: () => bill,
    };
  };
}

function conduct({ provider, providerMs }: Operation): { reject?: number; stall(): Promise<void> } {
  return {
    reject: provider === 'rejects' ? 400 : undefined,
    stall: () => sleep(provider === 'hangs' ? STALL_MS : providerMs),
  };
}

async function callTool(
  { session }: Agent,
  name: string,
  args: object,
  callId: string,
): Promise<Record<string, unknown>> {
  const json = await session.ask('tools/call', { name, arguments: args, _meta: { callId } });
  return JSON.parse(json).result?.structuredContent ?? {};
}
