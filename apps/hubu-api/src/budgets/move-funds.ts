import { MAX_UNITS } from '@hubu/money';
import type { Books } from '../books/books';
import { tables } from '../generated';
import { alertOnThresholds } from './alerts';
import type { Funds } from './funds';

interface Movement {
  frozenUnits?: bigint;
  consumedUnits?: bigint;
  openHolds?: number;
}

/** The only way in which a balance changes. It moves all of the balances alike. */
export function moveFunds(books: Books, funds: readonly Funds[], movement: Movement): void {
  for (const each of funds) {
    const { balance } = each;
    const frozenUnits = balance.frozenUnits + (movement.frozenUnits ?? 0n);
    const consumedUnits = balance.consumedUnits + (movement.consumedUnits ?? 0n);
    const openHolds = balance.openHolds + (movement.openHolds ?? 0);
    const consistent =
      consumedUnits >= 0n &&
      frozenUnits + consumedUnits <= MAX_UNITS &&
      (openHolds === 0 ? frozenUnits === 0n : openHolds > 0 && frozenUnits > 0n);
    if (!consistent) throw new Error(`balance ${balance.id} would become impossible`);
    books.update(tables.balance, balance, { frozenUnits, consumedUnits, openHolds });
    if (movement.consumedUnits) alertOnThresholds(books, each, movement.consumedUnits);
  }
}

/** Counts part of what is frozen as in doubt or, with a negative amount, no longer so. */
export function moveDoubt(
  books: Books,
  funds: readonly Funds[],
  claimId: string | null,
  units: bigint,
): void {
  for (const { balance } of funds) {
    const isAlone = balance.doubtUnits === 0n || balance.doubtClaimId === claimId;
    const doubtUnits = balance.doubtUnits + units;
    const doubtClaimId = isAlone && doubtUnits > 0n ? claimId : null;
    books.update(tables.balance, balance, { doubtUnits, doubtClaimId });
  }
}
