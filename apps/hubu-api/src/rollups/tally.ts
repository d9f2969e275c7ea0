/** How many rows there are of one kind, and what their amounts add up to. */
export interface Sum {
  count: number;
  amount: bigint;
}

type Stored = [key: string, count: number, amount: string][];

/** Sums by key. They are kept as text because they can pass 64 bits. */
export class Tally<Key extends readonly (string | number | null)[]> {
  private readonly sums = new Map<string, Sum>();

  constructor(stored = '[]') {
    for (const [key, count, amount] of JSON.parse(stored) as Stored) {
      this.sums.set(key, { count, amount: BigInt(amount) });
    }
  }

  add(key: Key, count: number, amount: bigint): void {
    const text = JSON.stringify(key);
    const sum = this.sums.get(text) ?? { count: 0, amount: 0n };
    this.sums.set(text, { count: sum.count + count, amount: sum.amount + amount });
  }

  /** The sums of the rows that this tally has beyond an earlier one. */
  since(earlier: Tally<Key>): Tally<Key> {
    const difference = new Tally<Key>();
    for (const [key, { count, amount }] of this.sums) {
      const before = earlier.sums.get(key) ?? { count: 0, amount: 0n };
      if (count === before.count) continue;
      difference.sums.set(key, { count: count - before.count, amount: amount - before.amount });
    }
    return difference;
  }

  entries(): [Key, Sum][] {
    return Array.from(this.sums, ([key, sum]) => [JSON.parse(key) as Key, sum]);
  }

  toStored(): string {
    return JSON.stringify(
      Array.from(this.sums, ([key, { count, amount }]) => [key, count, `${amount}`]),
    );
  }
}
