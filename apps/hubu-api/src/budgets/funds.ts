import { MAX_UNITS } from '@hubu/money';
import type { Books } from '../books/books';
import { splitIds } from '../books/id-lists';
import { tables, type Balance, type Budget } from '../generated';
import { periodOf } from './periods';
import { windowStatus, type WindowStatus } from './window';

/** A budget's limit beside what one of its periods has used. */
export interface Funds {
  budget: Budget;
  balance: Balance;
}

/** The budget's balance for the period that holds `now`, as it is before any change. */
export function blankBalance(budget: Budget, now: Date): Balance {
  const period = periodOf(budget, now)?.startMinute ?? 0;
  return {
    id: `${budget.id}/${period}`,
    ownerId: budget.ownerId,
    budgetId: budget.id,
    period,
    baseUnits: budget.limitUnits,
    topUpUnits: 0n,
    carriedUnits: 0n,
    rewoundUnits: null,
    consumedUnits: 0n,
    frozenUnits: 0n,
    openHolds: 0,
    doubtUnits: 0n,
    doubtClaimId: null,
    refusedAtUnits: null,
  };
}

export function budgetIdOf(balanceId: string): string {
  return balanceId.slice(0, balanceId.indexOf('/'));
}

const APPROVAL_PREFIX = 'apr_';

/** The amount approved for model calls is one more limit that their holds span. */
export function approvalLimitId(requestId: string): string {
  return APPROVAL_PREFIX + requestId;
}

export function isApprovalLimit(budgetId: string): boolean {
  return budgetId.startsWith(APPROVAL_PREFIX);
}

/** The pools among the balances of a hold or a posting. */
export function poolIdsOf(balanceIds: string): string[] {
  const [, ...others] = splitIds(balanceIds).map(budgetIdOf);
  return others.filter((id) => !isApprovalLimit(id));
}

/** The loaded funds of each listed balance. */
export function fundsOf(books: Books, balanceIds: string | null): Funds[] {
  return splitIds(balanceIds).map((id) => ({
    budget: books.get(tables.budget, budgetIdOf(id)),
    balance: books.get(tables.balance, id),
  }));
}

export function limitOf({ balance }: Funds): bigint {
  const units = balance.baseUnits + balance.topUpUnits - balance.carriedUnits;
  return units > 0n ? units : 0n;
}

export function committedUnits({ balance }: Funds): bigint {
  return balance.consumedUnits + balance.frozenUnits;
}

/** Negative once a reconciled overrun or a correction has passed the limit. */
export function remainingUnits(funds: Funds): bigint {
  return limitOf(funds) - committedUnits(funds);
}

/** What is held for work under way, and so comes free without a person. */
export function inFlightUnits({ balance }: Funds): bigint {
  return balance.frozenUnits - balance.doubtUnits;
}

export function budgetStatus(funds: Funds, now: Date): WindowStatus | 'exhausted' {
  const status = windowStatus(funds.budget, now);
  return status === 'active' && remainingUnits(funds) <= 0n ? 'exhausted' : status;
}

/** Whether a cost that no limit holds back can still be stored. */
export function canCount(funds: readonly Funds[], addedUnits: bigint): boolean {
  return funds.every((each) => committedUnits(each) + addedUnits <= MAX_UNITS);
}
