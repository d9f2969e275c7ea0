import { formatUnits } from '@hubu/money';

/** One agent's money as three parties have it, in millionths of a dollar. */
export interface Account {
  name: string;
  /** By the provider: for each operation, each charge for it. */
  bills: bigint[][];
  /** The cost of each operation that the agent was told is charged. */
  acknowledged: bigint[];
  /** The exact costs in the ledger. */
  posted: bigint[];
  estimates: Estimate[];
  /** The claims that are listed for reconciliation. */
  doubts: Doubt[];
}

export interface Estimate {
  units: bigint;
  /** The provider's charge for that very call. */
  billed: bigint | undefined;
  /** The agent had the whole answer, so its usage is known, and by now its price too. */
  wasServed: boolean;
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

/** Each charge must be one posting of the same amount, or lie within an estimate or a listed hold. */
export function judge(account: Account): Judgement {
  const { name, bills, acknowledged, posted, estimates, doubts } = account;
  const billed = without(
    bills.flat(),
    estimates.flatMap((estimate) => estimate.billed ?? []),
  );
  const estimated = (isWrong: (estimate: Estimate) => boolean): bigint[] =>
    estimates.filter(isWrong).map(({ units }) => units);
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
    'estimated, but not billed': estimated((each) => each.billed === undefined),
    'estimated below the bill': estimated((each) => each.units < (each.billed ?? 0n)),
    'served whole, but still an estimate': estimated((each) => each.wasServed),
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
