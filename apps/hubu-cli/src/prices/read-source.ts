import { Refusal, validate } from '@hubu/contracts';
import { priceSource, type PriceSource } from '@hubu/contracts/gongbu';
import { decodeText } from '@hubu/json';
import { isLoopback } from '@hubu/service';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { readBytes } from '../files/read-file';
import { CliError, usageError } from '../frame/cli-error';
import { typedJson } from '../input/typed-json';

const MAX_SOURCE_BYTES = 16 * 1024 * 1024;
const TIMEOUT_MS = 30_000;

/** Only the parts that Gongbu reads, which are a fraction of the published file. */
export async function readSource(given: string | undefined): Promise<PriceSource> {
  const place = given ?? (await import('@pydantic/genai-prices')).REMOTE_DATA_JSON_URL;
  const url = /^https?:\/\//i.test(place) ? URL.parse(place) : null;
  const name = url ? `${url.origin}${url.pathname}` : place;
  const text = decodeText(url ? await download(url) : readBytes(place, MAX_SOURCE_BYTES));
  if (text === undefined) throw notPriceData(name, 'it is not text');
  const source = validate(priceSource, typedJson(text, name), 'invalid_request');
  if (source instanceof Refusal) throw notPriceData(name, source.message);
  return source;
}

async function download(url: URL): Promise<Buffer> {
  if (url.protocol === 'http:' && !isLoopback(url.host)) {
    throw usageError('Prices sent over plain http could be changed on the way.', 'Use https.');
  }
  const dispatcher = new EnvHttpProxyAgent({ maxResponseSize: MAX_SOURCE_BYTES });
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    throw new CliError(
      `Cannot download prices from ${url.host}: ${message}.`,
      'Nothing was changed. Try again, or save the file and run: hubu price update FILE',
      { exit: 'unavailable' },
    );
  } finally {
    await dispatcher.destroy();
  }
}

function notPriceData(name: string, problem: string): CliError {
  return usageError(
    `${name} is not genai-prices data: ${problem}.`,
    'Give its data.json, a list of providers with their models. Nothing was changed.',
  );
}
