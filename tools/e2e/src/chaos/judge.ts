import { formatUnits } from '@hubu/money';

/** One agent's money as three parties have it, in millionths of a dollar. */
export interface Account {
  name: string;
  /** By the provider: for each operation, each charge for it. */
  bills: bigint[][];
  /** The cost of each operation that the agent was told is charged. */
  acknowledged: bigint[];
  posted: bigint[];
  /** The claims that are listed for reconciliation. */
  doubts: Doubt[];
}

export interface Doubt {
  claimId: string;
  heldUnits: bigint;
}

export interface Judgement {
  violations: string[];
  /** What the bill shows for each claim in doubt. One that never reached the provider has none. */
  owed: Map<string, bigint>;
}

export function sum(amounts: readonly bigint[]): bigint {
  return amounts.reduce((total, amount) => total + amount, 0n);
}

/** Each charge must be one posting of the same amount, or lie within one listed claim's hold. */
export function judge({ name, bills, acknowledged, posted, doubts }: Account): Judgement {
  const billed = bills.flat();
  const owed = new Map<string, bigint>();
  const holds = doubts.toSorted((left, right) => Number(right.heldUnits - left.heldUnits));
  const unheld: bigint[] = [];
  for (const charge of without(billed, posted).sort((left, right) => Number(right - left))) {
    const hold = holds[owed.size];
    if (hold && hold.heldUnits >= charge) owed.set(hold.claimId, charge);
    else unheld.push(charge);
  }

  const wrongs = {
    'billed twice': bills.flatMap((bill) => bill.slice(1)),
    'acknowledged, but not in the ledger': without(acknowledged, posted),
    'in the ledger, but not billed': without(posted, billed),
    'billed, but neither in the ledger nor listed': unheld,
  };
  const violations = Object.entries(wrongs)
    .filter(([, charges]) => charges.length > 0)
    .map(
      ([wrong, charges]) => `${name}: ${charges.length} ${wrong} (${formatUnits(sum(charges))})`,
    );
  return { violations, owed };
}

/** Takes away one equal amount for each of `taken`. */
function without(amounts: readonly bigint[], taken: readonly bigint[]): bigint[] {
  const counts = new Map<bigint, number>();
  for (const amount of taken) counts.set(amount, (counts.get(amount) ?? 0) + 1);
  return amounts.filter((amount) => {
    const left = counts.get(amount) ?? 0;
    counts.set(amount, left - 1);
    return left <= 0;
  });
}
