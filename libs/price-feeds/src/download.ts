import { createDispatcher } from '@hubu/outbound';
import { isLoopback } from '@hubu/service';
import { fetch, type Response } from 'undici';
import { FeedError, readPrices, type DatedPrices } from './read-prices';

/** Of the public feeds, this one alone has service tiers, regions, fees and both cache lifetimes. */
export const DEFAULT_FEED_URL =
  'https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json';

export const MAX_FEED_BYTES = 16 * 1024 * 1024;
const TIMEOUT_MS = 30_000;

export function flawOfFeedUrl({ protocol, host, username, password }: URL): string | undefined {
  if (username || password) return 'must have no user or password';
  const isSafe = protocol === 'https:' || (protocol === 'http:' && isLoopback(host));
  return isSafe ? undefined : 'must be https, or prices could be changed on the way';
}

/** The data is dated by its `Last-Modified`, or else now. */
export async function downloadPrices(url: URL, stopping?: AbortSignal): Promise<DatedPrices> {
  const dispatcher = createDispatcher();
  const signal = AbortSignal.any([
    AbortSignal.timeout(TIMEOUT_MS),
    ...(stopping ? [stopping] : []),
  ]);
  try {
    const response = await fetch(url, { dispatcher, signal });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    if (flawOfFeedUrl(new URL(response.url))) throw new Error('it redirected to plain http');
    const modifiedMs = Date.parse(response.headers.get('last-modified') ?? '') || Infinity;
    return readPrices(await readBody(response), new Date(Math.min(modifiedMs, Date.now())));
  } catch (error) {
    if (error instanceof FeedError) throw error;
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new FeedError(cause.message || String(cause.code), true);
  } finally {
    await dispatcher.destroy();
  }
}

/** Counts the bytes as they are unpacked, since a small download may hold a great many. */
async function readBody({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_FEED_BYTES) throw new FeedError('it is larger than 16 MiB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
