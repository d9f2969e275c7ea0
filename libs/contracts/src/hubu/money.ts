import {
  ATTO_SCALE,
  centsDown,
  centsUp,
  chargeUnits,
  CURRENCIES,
  formatUnits,
  MAX_UNITS,
  parseAmount,
  toCost,
  toMoney,
  UNIT_SCALE,
  unitsFromCents,
  unitsOf,
  type Currency,
  type Money,
} from '@hubu/money';
import { z } from 'zod';
import { optional, wholeNumber } from '../fields';
import { exactlyOne, rule, type Sent, type Violation } from '../rules';

export const MAX_CENTS = centsDown(MAX_UNITS);

const AMOUNT_HELP =
  'must be a decimal string above zero with at most 6 places, such as "5.00", ' +
  `and at most "${formatUnits(MAX_UNITS)}"`;

export const currency = z.enum(CURRENCIES, `must be ${CURRENCIES.join(' or ')}`);

export const currencyInput = z.preprocess(
  (sent: string) => (typeof sent === 'string' ? sent.toLowerCase() : sent),
  currency,
);

export const amountInput = z
  .string(AMOUNT_HELP)
  .refine((amount) => Boolean(parseAmount(amount)), AMOUNT_HELP)
  .meta({ pattern: '^\\d+(\\.\\d{1,6})?$' });

export const centsInput = wholeNumber(1, MAX_CENTS);

/** Spread into an input that takes an amount, and check it with `oneAmount`. */
export const amountFields = {
  amount: optional(amountInput).describe(
    'A decimal string with up to 6 places, such as "5.00". Give this or amount_cents.',
  ),
  amount_cents: optional(centsInput).describe('Whole cents, in place of amount.'),
};

export function oneAmount(input: Sent): Violation | undefined {
  return exactlyOne(input, 'amount', 'amount_cents');
}

/** The units of a validated input, whichever form it used. */
export function requestedUnits(input: { amount?: string; amount_cents?: number }): bigint {
  return input.amount_cents === undefined
    ? unitsOf(input.amount ?? '')
    : unitsFromCents(input.amount_cents);
}

/** Whether `value` is a digit string that a 64-bit column can hold. */
export function isInt64Text(value: unknown): value is string {
  return typeof value === 'string' && /^\d{1,19}$/.test(value) && BigInt(value) <= MAX_UNITS;
}

function isInt64Number(value: unknown): boolean {
  return typeof value === 'bigint'
    ? value >= 0n && value <= MAX_UNITS
    : Number.isSafeInteger(value) && Number(value) >= 0;
}

/** `z.bigint()` has no JSON Schema. A JSON integer arrives as a bigint only above 2^53. */
const int64 = z
  .unknown()
  .refine(isInt64Number, `must be a whole JSON number from 0 to ${MAX_UNITS}`)
  .meta({ type: 'integer', format: 'int64', minimum: 0 }) as z.ZodType<
  number | bigint,
  number | bigint
>;

const costFields = {
  scale: wholeNumber(0, ATTO_SCALE).describe('The cost is amount × 10^-scale.'),
  currency: currencyInput,
};

const chargeFits = rule<Parameters<typeof toCost>[0]>((sent) =>
  chargeUnits(toCost(sent)) > MAX_UNITS
    ? { field: 'amount', message: `makes a cost above ${formatUnits(MAX_UNITS)}; check its scale` }
    : undefined,
);

/** A cost on executor routes, where its amount is a JSON number. Read it with `toCost`. */
export const wireCost = z
  .strictObject({ amount: int64, ...costFields })
  .check(chargeFits)
  .meta({ title: 'Cost' });

/** A cost that a person sends, with its amount as text. Read it with `toCost`. */
export const exactInput = z
  .strictObject({
    amount: z
      .string('must be a string of digits, such as "31"')
      .refine(isInt64Text, `must be a string of digits from "0" to "${MAX_UNITS}"`)
      .meta({ pattern: '^\\d+$' }),
    ...costFields,
  })
  .check(chargeFits);

export const exact = z
  .object({ amount: z.string(), scale: z.int(), currency })
  .meta({ title: 'Exact', description: 'Exactly amount × 10^-scale.' });

export const money = z
  .object({
    units: z.string().describe('Millionths, as a signed integer.'),
    scale: z.literal(UNIT_SCALE),
    currency,
    display: z.string().describe('The same amount as a decimal, never rounded.'),
  })
  .meta({ title: 'Money' });

type WithCents<Name extends string, Amount, Cents> = Record<Name, Amount> &
  Record<`${Name}_cents`, Cents>;

/** What may still be spent rounds down to a cent. Everything else rounds up. */
const ROUNDED_DOWN = new Set([
  'amount_limit',
  'available',
  'limit',
  'released_amount',
  'remaining_amount',
  'target_amount',
]);

function centsOf(name: string): z.ZodNumber {
  return z.int().describe(`${name} rounded ${ROUNDED_DOWN.has(name) ? 'down' : 'up'} to cents.`);
}

/** The schemas of money fields, each with its `_cents` sibling. */
export function moneyFields<Name extends string>(
  ...names: Name[]
): WithCents<Name, typeof money, z.ZodNumber> {
  return Object.fromEntries(
    names.flatMap((name) => [
      [name, money],
      [`${name}_cents`, centsOf(name)],
    ]),
  );
}

export function nullableMoneyFields<Name extends string>(
  ...names: Name[]
): WithCents<Name, z.ZodNullable<typeof money>, z.ZodNullable<z.ZodNumber>> {
  return Object.fromEntries(
    names.flatMap((name) => [
      [name, money.nullable()],
      [`${name}_cents`, centsOf(name).nullable()],
    ]),
  );
}

/** The values of money fields, each with its `_cents` sibling rounded the way that its name asks. */
export function showMoney<Name extends string>(
  amounts: Record<Name, bigint>,
  unit: Currency,
): WithCents<Name, Money, number> {
  const fields: Record<string, Money | number> = {};
  for (const name in amounts) {
    fields[name] = toMoney(amounts[name], unit);
    fields[`${name}_cents`] = (ROUNDED_DOWN.has(name) ? centsDown : centsUp)(amounts[name]);
  }
  return fields as WithCents<Name, Money, number>;
}
