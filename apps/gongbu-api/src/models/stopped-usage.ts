import { isSound, tokenCountsOf, type Usage } from '../prices/usage';
import { countInput, countRequest } from './admission/count-input';
import type { Reading } from './apis/api';
import type { Call } from './call';
import { Demand } from './cost/demand';
import type { Limits } from './cost/limits';
import { dearestKinds, mostInputTokens, mostUsed } from './cost/worst-cost';
import type { Meter } from './meter';
import { fastestRate } from './upstream/generation';

/** For what was on its way to us at the end, and what the model wrote before it heard of that. */
const IN_TRANSIT_MS = 200;

export interface StoppedStream {
  reading: Reading;
  limits: Limits;
  /** The request, if it was kept. */
  body: Buffer | undefined;
}

/**
 * The most that a stream can have used by now, when it has just stopped with no final usage. What
 * the provider reported stands, what the stream showed is counted, and all else is taken at its
 * worst, so that hanging up never buys free work.
 */
export async function usageOfStopped(
  meter: Meter,
  call: Call,
  { reading, limits, body }: StoppedStream,
): Promise<Usage> {
  const { demand } = call;
  const unseenTokens = Math.ceil((unseenMs(reading) * fastestRate(call) * demand.choices) / 1000);
  const reported = reading.usage && isSound(reading.usage) ? reading.usage : undefined;
  const counts = reported && tokenCountsOf(reported);
  const [inputTokens, shownTokens] = await Promise.all([
    counts?.input_tokens || unreportedInput(meter, call, body),
    countOutput(meter, call, reading.output),
  ]);

  const most = mostUsed(demand, inputTokens, limits, reading.usesShown);
  const written =
    Math.max(shownTokens, counts?.output_tokens ?? 0) +
    unseenTokens +
    demand.predictedTokens * demand.choices;
  const outputTokens = Math.min(written, most.outputTokens);
  const kinds = dearestKinds(demand, most.inputTokens);
  const tokens = { ...reported?.tokens };
  for (const [kind, unreported] of [
    [kinds.input, most.inputTokens - (counts?.input_tokens ?? 0)],
    [kinds.output, outputTokens - (counts?.output_tokens ?? 0)],
  ] as const) {
    tokens[kind] = (tokens[kind] ?? 0) + Math.max(unreported, 0);
  }
  const searches = Math.max(most.searches, reported?.searches ?? 0);
  return { reasoningTokens: 0, ...reported, tokens, searches };
}

/** All the time until its last thinking ended, and all since its last output. */
function unseenMs({ sentAt, outputAt, isThinking, thoughtUntil }: Reading): number {
  const seenMs = isThinking ? 0 : outputAt - thoughtUntil;
  return Math.round(performance.now() - sentAt - seenMs) + IN_TRANSIT_MS;
}

async function unreportedInput(
  meter: Meter,
  call: Call,
  body: Buffer | undefined,
): Promise<number> {
  const counted = call.countedTokens ?? (body && (await countInput(meter, call, body)));
  return Math.min(counted ?? Infinity, mostInputTokens(call.demand, call.bodyBytes));
}

/** A token is a byte at least, but usually four, so the provider is asked. */
async function countOutput(meter: Meter, call: Call, text: string): Promise<number> {
  const { api, demand, model } = call;
  const request = text ? api.requestWith?.(text) : undefined;
  const plain = new Demand(demand.provider, demand.price);
  const counted = request && (await countRequest(meter, call, { model, ...request }, plain));
  return Math.min(counted ?? Infinity, Buffer.byteLength(text));
}
