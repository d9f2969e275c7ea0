import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { notFound } from '../books/refusals';
import { tables, type Budget, type BudgetVersion, type Currency } from '../generated';
import { balanceIdOf, budgetIdOf, splitBalanceIds, type Funds } from './funds';
import { windowStatus } from './window';

const budgetById = lookup(tables.budget, 'id');
export const budgetsOfAgent = lookup(tables.budget, 'agentId');
export const versionByRevision = lookup(tables.budgetVersion, 'budgetId', 'revision');
const balanceById = lookup(tables.balance, 'id');

/** Makes `fundsOf` ready for these balances. */
export function loadFunds(books: Books, balanceIds: string | null): Promise<unknown> {
  return Promise.all(
    splitBalanceIds(balanceIds).flatMap((id) => [
      books.findAll(budgetById, budgetIdOf(id)),
      books.findAll(balanceById, id),
    ]),
  );
}

export async function loadBudget(books: Books, budgetId: string): Promise<Funds | HubuRefusal> {
  const budget = await books.findOwn(budgetById, budgetId);
  return budget ? loadFundsOfBudget(books, budget) : notFound('budget');
}

async function loadFundsOfBudget(books: Books, budget: Budget): Promise<Funds> {
  const id = balanceIdOf(budget.id);
  await books.findAll(balanceById, id);
  return { budget, balance: books.get(tables.balance, id) };
}

/** All that a new hold must be taken from, the agent's own first; none if it has no budget now. */
export async function loadSpendableFunds(
  books: Books,
  agentId: string,
  currency: Currency,
): Promise<Funds[]> {
  const budgets = await books.findAll(budgetsOfAgent, agentId);
  const budget = budgets.find(
    (each) => each.currency === currency && windowStatus(each, books.now) === 'active',
  );
  return budget ? [await loadFundsOfBudget(books, budget)] : [];
}

const LAPSED_HOLDS = `
  SELECT "balanceIds", "amountUnits" FROM "Authorization"
  WHERE "ownerId" = ? AND "dueAt" <= ? AND "claimId" IS NULL AND "balanceIds" IS NOT NULL`;

/**
 * Funds by balance id, for a read. A hold that has run out is left out, whether or not the writer
 * has recorded that yet.
 */
export async function readFunds(
  reader: Reader,
  ownerId: string,
  balanceIds: readonly string[],
  now: Date,
): Promise<Map<string, Funds>> {
  const keys = (ids: readonly string[]): string[][] => [...new Set(ids)].map((id) => [id]);
  const [budgets, balances, lapsed] = await Promise.all([
    reader.find(tables.budget, ['id'], keys(balanceIds.map(budgetIdOf))),
    reader.find(tables.balance, ['id'], keys(balanceIds)),
    reader.query<{ balanceIds: string; amountUnits: bigint }>(LAPSED_HOLDS, [ownerId, now]),
  ]);

  const budgetsById = new Map(budgets.map((budget) => [budget.id, budget]));
  const funds = new Map<string, Funds>();
  for (const balance of balances) {
    const budget = budgetsById.get(balance.budgetId);
    if (budget?.ownerId === ownerId) funds.set(balance.id, { budget, balance });
  }
  for (const hold of lapsed) {
    for (const id of splitBalanceIds(hold.balanceIds)) {
      const balance = funds.get(id)?.balance;
      if (!balance) continue;
      balance.frozenUnits -= hold.amountUnits;
      balance.openHolds--;
    }
  }
  return funds;
}

export function readBudgets(
  reader: Reader,
  filter: { ownerId: string; agentId: string | null; all: boolean; now: Date },
  beforeSequence: bigint,
  take: number,
): Promise<Budget[]> {
  const { ownerId, agentId, all, now } = filter;
  const live = '"revokedAt" IS NULL AND ("endingBefore" IS NULL OR "endingBefore" > ?)';
  return reader.select(
    tables.budget,
    `WHERE "${agentId ? 'agentId' : 'ownerId'}" = ? AND "sequence" < ? AND (? OR ${live})
     ORDER BY "sequence" DESC LIMIT ?`,
    [agentId ?? ownerId, beforeSequence, all, now, take],
  );
}

export function readVersions(
  reader: Reader,
  budgetId: string,
  afterRevision: bigint,
  take: number,
): Promise<BudgetVersion[]> {
  return reader.select(
    tables.budgetVersion,
    'WHERE "budgetId" = ? AND "revision" > ? ORDER BY "revision" LIMIT ?',
    [budgetId, afterRevision, take],
  );
}
