import { Refusal } from '@hubu/contracts';
import {
  showMoney,
  type BudgetPeriod,
  type HubuInput,
  type HubuOutput,
  type HubuRefusal,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { tables, type Balance, type TopUp } from '../generated';
import { readSnapshot, type Hubu } from '../hubu';
import { readPage } from '../paging';
import type { Funds } from './funds';
import { MAX_INT, readBalances, readBudget, readPresentFunds } from './store';
import { amountsView, spanView } from './views';

export function listPeriods(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listBudgetPeriods'>,
): Promise<HubuOutput<'listBudgetPeriods'> | HubuRefusal> {
  return readSnapshot(hubu, async ({ reader, now }) => {
    const budget = await readBudget(reader, caller, input.budget_id);
    if (budget instanceof Refusal) return budget;
    const [{ balance: present }] = (await readPresentFunds(
      reader,
      budget.ownerId,
      [budget],
      now,
    )) as [Funds];

    const page = await readPage<Balance>(hubu.cursors, input, {
      owner: caller.ownerId,
      kind: 'budget-periods',
      filters: { budgetId: budget.id },
      positionOf: ({ period }) => period,
      async fetch(before, take) {
        const beforePeriod = Math.min(Number(before), MAX_INT);
        const stored = await readBalances(reader, budget, now, { beforePeriod, take });
        // The present period is listed even if nothing has stored it yet.
        const isMissing = before > present.period && !stored.some(({ id }) => id === present.id);
        return isMissing
          ? [present, ...stored].sort((left, right) => right.period - left.period)
          : stored;
      },
    });
    if (page instanceof Refusal) return page;

    const keys = page.rows.map(({ id }) => [id]);
    const topUps = await reader.find(tables.topUp, ['balanceId'], keys);
    return {
      periods: page.rows.map((balance) => periodView({ budget, balance }, topUps)),
      next_cursor: page.next_cursor,
    };
  });
}

function periodView(funds: Funds, topUps: readonly TopUp[]): BudgetPeriod {
  return {
    ...spanView(funds),
    ...amountsView(funds),
    top_ups: topUps
      .filter(({ balanceId }) => balanceId === funds.balance.id)
      .sort((left, right) => left.createdAt.getTime() - right.createdAt.getTime())
      .map(({ amountUnits, reason, actor, createdAt }) => ({
        ...showMoney({ amount: amountUnits }, funds.budget.currency),
        reason,
        actor,
        created_at: createdAt.toISOString(),
      })),
  };
}
