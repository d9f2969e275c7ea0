import { priceSource, type PriceSource } from '@hubu/contracts/gongbu';
import { parseJson } from '@hubu/json';
import { calcPrice } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { Edition, ownPriceKey, type OwnPrice } from './edition';
import { ListPrices, readBundledSource } from './list-prices';
import { oddityOf } from './odd-prices';

const NOW = new Date('2026-11-01T12:00:00Z');

let bundled: PriceSource;
let book: Edition;
beforeAll(async () => {
  bundled = await readBundledSource();
  book = editionWith();
});

function editionWith(...own: OwnPrice[]) {
  const keyed = own.map((price) => [ownPriceKey(price.provider, price.model), price] as const);
  return new Edition(new ListPrices(bundled, null), new Map(keyed));
}

it.each([
  ['anthropic', 'claude-sonnet-4-5-20250929', 'claude-sonnet-4-5'],
  ['anthropic', 'claude-fable-5-20260601', 'claude-fable-5'],
  ['openai', 'GPT-4o-2024-08-06', 'gpt-4o'],
  ['openai', 'gpt-4o-2024-05-13', 'gpt-4o-2024-05-13'],
  ['openai', 'gpt-5.6-sol-2026-07-01', 'gpt-5.6-sol'],
  ['gemini', 'gemini-2.5-pro', 'gemini-2.5-pro'],
  ['anthropic', 'claude-sonnet-4-5-madeup', undefined],
  ['anthropic', 'claude-sonnet-4-5-20990101', undefined],
  ['anthropic', 'claude-fable-5-YYYYMMDD', undefined],
  ['openai', 'gpt-4o-', undefined],
  ['openai', 'claude-sonnet-4-5', undefined],
  ['openai', 'whisper-1', undefined],
  ['mine', 'gpt-4o', undefined],
])('prices %s %s as %s', (provider, name, model) => {
  expect(book.find(provider, name, NOW)?.model).toBe(model);
});

it("agrees with the source's own arithmetic, for any model, length, tier and time", () => {
  const models = ['openai', 'anthropic', 'google', 'deepseek'].flatMap((provider) =>
    book.list.listings(provider).map(({ source }) => ({ provider, id: source.id })),
  );
  const property = fc.property(
    fc.constantFrom(...models),
    fc.oneof(fc.constantFrom(200_000, 200_001, 272_000, 272_001), fc.nat(1_000_000)),
    fc.date({ min: new Date('2025-01-01'), max: new Date('2027-06-01'), noInvalidDate: true }),
    fc.constantFrom('default', 'flex', 'priority'),
    ({ provider, id }, input, timestamp, tier) => {
      const ours = book.find(provider, id, timestamp);
      fc.pre(ours !== undefined);
      const theirs = calcPrice({ input_tokens: input, output_tokens: 1000 }, id, {
        providerId: provider,
        timestamp,
        priceContext: { service_tier: tier },
      });
      fc.pre(theirs?.model.id === id);
      const tariff = ours.serviceTiers.get(tier) ?? ours.standard;
      const { rates } = tariff.findLast(({ aboveTokens }) => input > aboveTokens) ?? tariff[0];
      const cost = BigInt(input) * rates.input + 1000n * rates.output;
      expect(Number(cost) / 1e12).toBeCloseTo(theirs.total_price, 6);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 1500 });
});

it('follows a dated price to the millisecond, with one object for each', () => {
  const at = (time: string) => book.find('openai', 'o3', new Date(time));
  expect(at('2025-06-09T23:59:59.999Z')?.standard[0].rates.input).toBe(10_000_000n);
  expect(at('2025-06-10T00:00:00Z')?.standard[0].rates.input).toBe(2_000_000n);
  expect(at('2025-06-10T00:00:00Z')).toBe(at('2025-07-01T00:00:00Z'));
});

it("knows a model's output limit, and has a cap only where the operator set one", () => {
  expect(book.find('openai', 'gpt-4o', NOW)).toMatchObject({
    maxOutputTokens: 16_384,
    defaultOutputTokens: undefined,
  });
  const capped = editionWith({
    provider: 'openai',
    model: 'gpt-5',
    rates: {},
    maxOutputTokens: 9e4,
  });
  expect(capped.find('openai', 'gpt-5-2025-08-07', NOW)).toMatchObject({
    maxOutputTokens: 128_000,
    defaultOutputTokens: 90_000,
  });
});

it("keeps a model's name and fees under the operator's price for an alias", () => {
  const rates = { standard: { input: '1', output: '7.5' } };
  const edition = editionWith({ provider: 'openai', model: 'gpt-5-codex', rates });
  expect(edition.find('openai', 'gpt-5-codex', NOW)).toMatchObject({
    model: 'gpt-5',
    standard: [{ rates: { input: 1_000_000n, output: 7_500_000n } }],
    fees: { webSearch: 10_000_000_000n },
  });
  expect(edition.find('openai', 'gpt-5', NOW)?.standard[0].rates.input).toBe(1_250_000n);
});

it.each([
  ['openai', 'gpt-5.3-codex', 10_000_000_000n],
  ['anthropic', 'new', 10_000_000_000n],
  ['gemini', 'new', 14_000_000_000n],
  ['gemini', 'gemini-2.5-pro', 35_000_000_000n],
  ['openai', 'gpt-4o-search-preview', undefined],
  ['mine', 'new', undefined],
])("gives %s %s its own search fee, or else its provider's", (provider, model, fee) => {
  const rates = { standard: { input: '3', output: '15' } };
  const view = editionWith({ provider, model: 'new', rates }).find(provider, model, NOW);
  expect([view?.model, view?.fees.webSearch]).toEqual([model, fee]);
});

it('would question none of the published prices of the three main providers', () => {
  const oddities = ['openai', 'anthropic', 'gemini'].flatMap((provider) =>
    book.models(provider, NOW).flatMap((model) => {
      const rates = book.find(provider, model, NOW)?.standard[0].rates;
      return (rates && oddityOf(rates, undefined)) ?? [];
    }),
  );
  expect(oddities).toEqual([]);
});

it.each([
  ['{}', true],
  ['1e308', false],
  ['{"or":[1e308]}', false],
])('takes %s as a rule for names: %s', (match, fits) => {
  const text = `[{"id":"acme","models":[{"id":"one","match":${match},"prices":{}}]}]`;
  expect(priceSource.safeParse(parseJson(text)).success).toBe(fits);
});
