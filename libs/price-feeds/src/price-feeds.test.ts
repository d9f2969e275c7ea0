import { gzipSync } from 'node:zlib';
import { listenOnLoopback } from '@hubu/testing';
import { downloadPrices, flawOfFeedUrl, MAX_FEED_BYTES } from './download';
import { readPrices } from './read-prices';

const NOW = new Date('2027-01-02T00:00:00Z');
const read = (feed: unknown) => readPrices(Buffer.from(JSON.stringify(feed)), NOW).source;
const tiered = (base: number, price: number) => ({ base, tiers: [{ start: 272_000, price }] });

const plain = {
  litellm_provider: 'openai',
  mode: 'chat',
  input_cost_per_token: 2e-6,
  output_cost_per_token: 1e-5,
};

describe('LiteLLM', () => {
  test('gives lengths, service tiers, both cache lifetimes, fees and limits', () => {
    const [model] = read({
      big: {
        ...plain,
        cache_read_input_token_cost: 1e-7,
        cache_creation_input_token_cost_above_12hr: 4e-6,
        cache_creation_input_token_cost_above_12hr_above_272k_tokens: 9e-6,
        input_cost_per_token_above_272k_tokens: 4e-6,
        output_cost_per_token_above_272k_tokens: 1.5e-5,
        input_cost_per_token_priority: 4e-6,
        output_cost_per_token_priority: 2e-5,
        input_cost_per_token_batches: 1e-6,
        search_context_cost_per_query: { search_context_size_low: 0.01 },
        max_input_tokens: 1_050_000,
        max_output_tokens: 128_000,
        supports_reasoning: true,
      },
    })[0].models;
    const dearer = { input_mtok: 4, output_mtok: 20 };
    expect(model).toMatchObject({ max_output_tokens: 128_000, reasons: true, is_partial: true });
    expect(model.prices).toEqual({
      input_mtok: tiered(2, 4),
      output_mtok: tiered(10, 15),
      cache_read_mtok: tiered(0.1, 0.2),
      cache_write_1h_mtok: tiered(4, 9),
      web_searches_kcount: 10,
    });
    expect(model.price_variants).toEqual([
      { when: { service_tier: 'priority' }, prices: dearer },
      { when: { service_tier: 'fast' }, prices: dearer },
    ]);
  });

  test("gives Anthropic's fast mode and region as multiples", () => {
    const entry = { litellm_provider: 'anthropic', provider_specific_entry: { fast: 2, us: 1.1 } };
    expect(read({ opus: { ...plain, ...entry } })[0].models[0].price_variants).toEqual([
      { when: { service_tier: 'fast' }, prices: { input_mtok: 4, output_mtok: 20 } },
      { when: { service_tier: 'geo:us' }, prices: { input_mtok: 2.2, output_mtok: 11 } },
    ]);
  });

  test('passes over what it cannot price, and a limit that only repeats the window', () => {
    const source = read({
      sample_spec: { litellm_provider: 'one of the providers', max_input_tokens: 'a number' },
      nothing: null,
      picture: { ...plain, mode: 'image_generation' },
      router: { ...plain, input_cost_per_token: 0 },
      negative: { ...plain, input_cost_per_token: -1 },
      retired: { ...plain, deprecation_date: '2026-01-01' },
      'ollama/local': { ...plain, litellm_provider: 'ollama' },
      'gemini/flash': {
        ...plain,
        litellm_provider: 'gemini',
        max_input_tokens: 9000,
        max_output_tokens: 9000,
      },
    });
    expect(source).toMatchObject([{ id: 'google', models: [{ id: 'flash' }] }]);
    expect(source[0].models[0].max_output_tokens).toBeUndefined();
  });
});

test.each([
  [1, { reasoning: false }, { provider: { body: { speed: 'fast' } } }],
  [
    2,
    { type: 'chat', capabilities: { reasoning: { supported: false } } },
    { body: { speed: 'fast' } },
  ],
])('models.dev is read in schema %d', (_, facts, asked) => {
  const tier = { input: 8, output: 30, tier: { type: 'context', size: 272_000 } };
  const opus = {
    ...facts,
    cost: { input: 4, output: 20, tiers: [tier], context_over_200k: { input: 8, output: 30 } },
    limit: { context: 1_000_000, output: 128_000 },
    experimental: { modes: { fast: { cost: { input: 8, output: 40 }, ...asked } } },
  };
  const painter = { ...opus, modalities: { output: ['text', 'image'] } };
  expect(read({ anthropic: { models: { opus, painter, unpriced: {} } } })[0].models).toMatchObject([
    {
      id: 'opus',
      reasons: false,
      max_output_tokens: 128_000,
      prices: { input_mtok: tiered(4, 8), output_mtok: tiered(20, 30) },
      price_variants: [{ when: { service_tier: 'fast' }, prices: { input_mtok: 8 } }],
    },
  ]);
});

test.each([
  ['\ufeff', 'utf8'],
  ['\ufeff', 'utf16le'],
] as const)('a file with a mark (%j, %s) and CRLF is read', (mark, encoding) => {
  const text = mark + JSON.stringify({ one: plain }, null, 2).replaceAll('\n', '\r\n');
  expect(readPrices(Buffer.from(text, encoding), NOW).source).toEqual(read({ one: plain }));
});

test.each([null, 7, {}, [], { openai: { models: 7 } }])('%j is no price data', (data) => {
  expect(() => read(data)).toThrow();
});

test('a download is dated by its server, and limited once unpacked', async () => {
  const server = await listenOnLoopback(({ url }, response) => {
    const padding = url === '/large' ? ' '.repeat(MAX_FEED_BYTES) : '';
    response.writeHead(url === '/gone' ? 404 : 200, {
      'content-encoding': 'gzip',
      'last-modified': 'Mon, 01 Jan 2024 00:00:00 GMT',
    });
    response.end(gzipSync(JSON.stringify({ one: plain }) + padding));
  });
  const download = (path: string) => downloadPrices(new URL(server.origin + path));
  try {
    expect((await download('/')).date.toISOString()).toBe('2024-01-01T00:00:00.000Z');
    await expect(download('/large')).rejects.toThrow('larger than 16 MiB');
    await expect(download('/gone')).rejects.toThrow('it answered 404');
  } finally {
    await server.close();
  }
});

test.each(['http://prices.example/a', 'https://me:secret@prices.example/a', 'file:///a'])(
  '%s is no address for prices',
  (url) => expect(flawOfFeedUrl(new URL(url))).toMatch(/^must/),
);
