import { MAX_UNITS } from '@hubu/money';
import type { Books } from '../books/books';
import { tables, type Balance, type Budget } from '../generated';
import { windowStatus, type WindowStatus } from './window';

/** A budget's limit beside what one of its periods has used. */
export interface Funds {
  budget: Budget;
  balance: Balance;
}

export interface Movement {
  frozenUnits?: bigint;
  consumedUnits?: bigint;
  openHolds?: number;
}

/** A fixed window has the one period 0. */
export function balanceIdOf(budgetId: string, period = 0): string {
  return `${budgetId}/${period}`;
}

export function budgetIdOf(balanceId: string): string {
  return balanceId.slice(0, balanceId.indexOf('/'));
}

export function splitBalanceIds(balanceIds: string | null): string[] {
  return balanceIds ? balanceIds.split(' ') : [];
}

export function joinBalanceIds(funds: readonly Funds[]): string {
  return funds.map(({ balance }) => balance.id).join(' ');
}

/** The loaded funds of each listed balance. */
export function fundsOf(books: Books, balanceIds: string | null): Funds[] {
  return splitBalanceIds(balanceIds).map((id) => ({
    budget: books.get(tables.budget, budgetIdOf(id)),
    balance: books.get(tables.balance, id),
  }));
}

export function committedUnits({ balance }: Funds): bigint {
  return balance.consumedUnits + balance.frozenUnits;
}

/** Negative once a reconciled overrun or a correction has passed the limit. */
export function remainingUnits(funds: Funds): bigint {
  return funds.budget.limitUnits - committedUnits(funds);
}

export function budgetStatus(funds: Funds, now: Date): WindowStatus | 'exhausted' {
  const status = windowStatus(funds.budget, now);
  return status === 'active' && remainingUnits(funds) <= 0n ? 'exhausted' : status;
}

/** Whether a cost that no limit holds back can still be stored. */
export function canCount(funds: readonly Funds[], addedUnits: bigint): boolean {
  return funds.every((each) => committedUnits(each) + addedUnits <= MAX_UNITS);
}

/** The only way in which a balance changes. It moves all of the balances alike. */
export function moveFunds(books: Books, funds: readonly Funds[], movement: Movement): void {
  for (const { balance } of funds) {
    const frozenUnits = balance.frozenUnits + (movement.frozenUnits ?? 0n);
    const consumedUnits = balance.consumedUnits + (movement.consumedUnits ?? 0n);
    const openHolds = balance.openHolds + (movement.openHolds ?? 0);
    const consistent =
      consumedUnits >= 0n &&
      frozenUnits + consumedUnits <= MAX_UNITS &&
      (openHolds === 0 ? frozenUnits === 0n : openHolds > 0 && frozenUnits > 0n);
    if (!consistent) throw new Error(`balance ${balance.id} would become impossible`);
    books.update(tables.balance, balance, { frozenUnits, consumedUnits, openHolds });
  }
}
