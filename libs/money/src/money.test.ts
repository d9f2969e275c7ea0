import fc from 'fast-check';
import {
  centsDown,
  centsUp,
  chargeUnits,
  formatCost,
  formatUnits,
  MAX_UNITS,
  parseAmount,
  postingDelta,
  toAtto,
  toCost,
  toExact,
  toMoney,
  unitsFromCents,
  type Cost,
} from '.';

fc.configureGlobal({ seed: 6, numRuns: 500 });

const ATTO_PER_UNIT = 10n ** 12n;
const units = fc.bigInt(0n, MAX_UNITS);
const cost = fc
  .record({
    amount: fc.oneof(fc.bigInt(0n, 100_000n), units),
    scale: fc.integer({ min: 0, max: 18 }),
    currency: fc.constant('usd' as const),
  })
  .filter((each) => chargeUnits(each) <= MAX_UNITS);
const usd = (amount: bigint, scale: number): Cost => ({ amount, scale, currency: 'usd' });

describe('amounts', () => {
  test.each([
    ['5', 5_000_000n, '5.00'],
    ['0.005', 5000n, '0.005'],
    ['007.10', 7_100_000n, '7.10'],
    ['0.000001', 1n, '0.000001'],
    ['0', 0n, '0.00'],
    ['9223372036854.775807', MAX_UNITS, '9223372036854.775807'],
  ])('%s', (text, parsed, display) => {
    expect(parseAmount(text)).toBe(parsed);
    expect(formatUnits(parsed)).toBe(display);
  });

  test.each([
    '',
    '.5',
    '5.',
    '-1',
    '+1',
    '1e3',
    '1,5',
    ' 1',
    '1\n',
    '٥',
    '0.0000001',
    '9223372036854.775808',
  ])('%j is no amount', (text) => {
    expect(parseAmount(text)).toBeUndefined();
  });

  test('a negative amount keeps its sign below one', () => {
    expect(toMoney(-3500n, 'usdc')).toEqual({
      units: '-3500',
      scale: 6,
      currency: 'usdc',
      display: '-0.0035',
    });
  });

  test('any text is either refused or read as the number that it spells', () => {
    const noise = fc.constantFrom(...'0123456789....-+e, _x\n\0٣１');
    fc.assert(
      fc.property(fc.string({ unit: noise, maxLength: 9 }), (text) => {
        const [whole = '', places = '0', ...more] = text.split('.');
        const isDigits = (part: string) =>
          part !== '' && [...part].every((each) => each >= '0' && each <= '9');
        const isAmount = isDigits(whole) && isDigits(places) && places.length <= 6 && !more.length;
        expect(parseAmount(text)).toBe(
          isAmount ? BigInt(Math.round(Number(text) * 1e6)) : undefined,
        );
      }),
      { numRuns: 3000 },
    );
  });

  test('display loses nothing and has no needless zero', () => {
    fc.assert(
      fc.property(units, (value) => {
        expect(parseAmount(formatUnits(value))).toBe(value);
        expect(formatUnits(value)).toMatch(/^(0|[1-9]\d*)\.\d\d(\d{0,3}[1-9])?$/);
      }),
    );
  });

  test('cents are the nearest whole ones on each side, for either sign', () => {
    fc.assert(
      fc.property(
        fc.oneof(fc.bigInt(-30_000n, 30_000n), fc.bigInt(-MAX_UNITS, MAX_UNITS)),
        (value) => {
          const [down, up] = [centsDown(value), centsUp(value)];
          expect(unitsFromCents(down) <= value && value < unitsFromCents(down + 1)).toBe(true);
          expect(unitsFromCents(up - 1) < value && value <= unitsFromCents(up)).toBe(true);
        },
      ),
    );
  });
});

describe('costs', () => {
  test.each([
    [usd(1n, 3), 1000n, '0.001'],
    [usd(1n, 7), 1n, '0.0000001'],
    [usd(12n, 0), 12_000_000n, '12.00'],
    [usd(0n, 18), 0n, '0.00'],
    [usd(MAX_UNITS, 18), 9_223_373n, '9.223372036854775807'],
  ])('case %#', (each, charge, display) => {
    expect(chargeUnits(each)).toBe(charge);
    expect(formatCost(each)).toBe(display);
  });

  test('the charge covers the cost by less than one unit', () => {
    fc.assert(
      fc.property(cost, (each) => {
        const excess = chargeUnits(each) * ATTO_PER_UNIT - toAtto(each);
        expect(excess >= 0n && excess < ATTO_PER_UNIT).toBe(true);
        expect(toCost(toExact(each))).toEqual(each);
      }),
    );
  });

  test('a scale past 18 is a bug', () => {
    expect(() => toAtto(usd(1n, 19))).toThrow(RangeError);
  });
});

describe('correction chains', () => {
  const chain = fc.array(cost, { minLength: 1, maxLength: 8 });
  const deltasOf = (totals: Cost[]) =>
    totals.map((total, at) => postingDelta(total, totals[at - 1]));

  test('each charge is its expense plus a rounding of less than one unit', () => {
    fc.assert(
      fc.property(chain, (totals) => {
        for (const { chargeUnits, expenseAtto, roundingAtto } of deltasOf(totals)) {
          expect(chargeUnits * ATTO_PER_UNIT).toBe(expenseAtto + roundingAtto);
          expect(-ATTO_PER_UNIT < roundingAtto && roundingAtto < ATTO_PER_UNIT).toBe(true);
        }
      }),
    );
  });

  test('the rows sum to what the last total alone would post, in cents too', () => {
    fc.assert(
      fc.property(chain, cost, (earlier, last) => {
        const sum = deltasOf([...earlier, last]).reduce((total, delta) => ({
          expenseAtto: total.expenseAtto + delta.expenseAtto,
          chargeUnits: total.chargeUnits + delta.chargeUnits,
          roundingAtto: total.roundingAtto + delta.roundingAtto,
          chargeCents: total.chargeCents + delta.chargeCents,
        }));
        expect(sum).toEqual(postingDelta(last));
        expect(sum.chargeCents).toBe(centsUp(chargeUnits(last)));
      }),
    );
  });

  test('a correction within one cent changes units but no cents', () => {
    expect(postingDelta(usd(1n, 7), usd(4n, 3))).toEqual({
      expenseAtto: -3_999_900_000_000_000n,
      chargeUnits: -3999n,
      roundingAtto: 900_000_000_000n,
      chargeCents: 0,
    });
  });

  test('a chain keeps its currency', () => {
    expect(() => postingDelta({ ...usd(1n, 2), currency: 'usdc' }, usd(1n, 2))).toThrow('currency');
  });
});
