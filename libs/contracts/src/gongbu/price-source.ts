import { DecimalLiteral } from '@hubu/json';
import { z } from 'zod';

/*
 * The published format of Pydantic's genai-prices (MIT), as far as Gongbu reads it. Parsing drops
 * the rest, such as descriptions. Its prices are JSON numbers; Gongbu makes integers of them once.
 * Other feeds are converted to it, with the few fields of Gongbu's own that `sourceModel` ends in.
 */

export const MAX_SOURCE_DOLLARS = 1_000_000;

const dollars = z.number().min(0).max(MAX_SOURCE_DOLLARS);
const name = z.string().trim().min(1).max(512);

const price = z.union([
  dollars,
  z.object({
    base: dollars,
    tiers: z.array(z.object({ start: z.int().min(0), price: dollars })).max(8),
  }),
]);

const prices = z.record(name, price.nullable());
export type SourcePrices = z.output<typeof prices>;

const timeOfDay = z
  .string()
  .refine((time) => /(Z|[+-]\d\d:\d\d)$/.test(time) && !isNaN(Date.parse(`1970-01-01T${time}`)));

const constraint = z.union([
  z.object({ start_date: z.iso.date() }),
  z.object({ start_time: timeOfDay, end_time: timeOfDay }),
]);
export type SourceConstraint = z.output<typeof constraint>;

const conditional = z.object({ constraint: constraint.nullish(), prices });

/** A number too long for a double is parsed as an object, which fits any with no required field. */
function notNumber<Schema extends z.ZodType>(schema: Schema): z.ZodPreprocess<Schema> {
  return z.preprocess((sent) => (sent instanceof DecimalLiteral ? NaN : sent), schema);
}

/** Rules by prefix or substring are dropped: they would price names that nobody has published. */
const leaf = z.object({ equals: name.optional(), regex: name.optional() });
const match = notNumber(leaf.extend({ or: z.array(notNumber(leaf)).optional() }));
export type SourceMatch = z.output<typeof match>;

export const sourceModel = z.object({
  id: name,
  match,
  context_window: z.int().positive().nullish(),
  prices: z.union(
    [z.array(conditional).min(1).max(16), prices],
    'must give each price as a number, such as {"input_mtok": 1.25}, or be a dated list of those',
  ),
  price_variants: z
    .array(conditional.extend({ when: z.record(name, name) }))
    .max(32)
    .nullish(),
  max_output_tokens: z.int().positive().optional(),
  reasons: z.boolean().optional(),
  is_partial: z.boolean().optional().describe('What it leaves out follows from older data.'),
});
/** Gongbu adds the date of the data that it came in, as an ISO time. */
export type SourceModel = z.output<typeof sourceModel> & { date?: string };

export const priceSource = z
  .array(z.object({ id: name.toLowerCase(), models: z.array(sourceModel) }))
  .min(1);
export type PriceSource = { id: string; models: SourceModel[] }[];
