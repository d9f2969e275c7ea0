import type { HubuRequest, PolicyReplay } from '@hubu/contracts/hubu';
import { centsUp, toMoney } from '@hubu/money';
import type { HubuCalls } from './services';

export type Replayed = Omit<PolicyReplay, 'progress' | 'next_cursor'>;

/** Adds up every stretch of a replay. `examples` is how many to keep in all. */
export async function replayHistory(
  hubu: Pick<HubuCalls, 'replayPolicy'>,
  request: Omit<HubuRequest<'replayPolicy'>, 'cursor' | 'examples'>,
  examples: { total: number; perCall?: number },
  onProgress: (share: number) => void,
): Promise<Replayed> {
  const whole: Replayed = { examined: 0, skipped: 0, changes: [], examples: [] };
  let cursor: string | null = null;
  do {
    const wanted = Math.min(examples.total - whole.examples.length, examples.perCall ?? Infinity);
    const stretch: PolicyReplay = await hubu.replayPolicy({ ...request, examples: wanted, cursor });
    addStretch(whole, stretch);
    onProgress(stretch.progress);
    cursor = stretch.next_cursor;
  } while (cursor);
  return whole;
}

function addStretch(whole: Replayed, stretch: PolicyReplay): void {
  whole.examined += stretch.examined;
  whole.skipped += stretch.skipped;
  whole.examples.push(...stretch.examples);
  for (const change of stretch.changes) {
    const { currency, units } = change.amount;
    const same = whole.changes.find(
      ({ from, to, amount }) =>
        from === change.from && to === change.to && amount.currency === currency,
    );
    if (same) {
      const sum = BigInt(same.amount.units) + BigInt(units);
      same.amount = toMoney(sum, currency);
      same.amount_cents = centsUp(sum);
      same.requests += change.requests;
    } else {
      whole.changes.push(change);
    }
  }
}
