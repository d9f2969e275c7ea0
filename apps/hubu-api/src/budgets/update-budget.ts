import { Refusal } from '@hubu/contracts';
import {
  requestedLimitUnits,
  showMoney,
  type HubuOutput,
  type HubuRefusal,
  type UpdateBudgetInput,
} from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables, type BudgetVersion } from '../generated';
import { committedUnits, type Funds } from './funds';
import { loadBalancesFrom, loadBudget, versionByRevision } from './store';
import { appendVersion, refuseEnded, refuseUncountable } from './versions';
import { budgetView, versionView } from './views';

type Updated = Omit<HubuOutput<'updateBudget'>, 'spending_target_warnings'>;

export function updateBudget(caller: Caller, input: UpdateBudgetInput): Command<Updated> {
  const limitUnits = requestedLimitUnits(input);
  const reason = input.reason ?? null;

  return command({
    lane: 'administer',
    async load(books) {
      const funds = await loadBudget(books, input.budget_id);
      if (funds instanceof Refusal) return funds;
      const { id, revision } = funds.budget;
      const successor =
        input.expected_revision < revision
          ? await books.findOwn(versionByRevision, id, input.expected_revision + 1)
          : undefined;
      const later = await loadBalancesFrom(books, funds.budget, funds.balance.period + 1);
      return { funds, successor, later };
    },
    decide(books, { funds, successor, later }) {
      const { budget } = funds;
      const answer = (version: BudgetVersion): Updated => ({
        applied_version: versionView(version, budget.currency),
        current_budget: budgetView(funds, books.now),
        idempotent_replay: version === successor,
      });
      if (successor?.limitUnits === limitUnits && successor.reason === reason) {
        return answer(successor);
      }
      const refusal =
        refuseEnded(budget, books.now) ?? refuseUpdate(funds, input.expected_revision, limitUnits);
      if (refusal) return refusal;

      for (const balance of later) books.update(tables.balance, balance, { baseUnits: limitUnits });
      return answer(appendVersion(books, funds, { limitUnits, reason, actor: caller.actor }));
    },
  });
}

function refuseUpdate(
  funds: Funds,
  expectedRevision: number,
  limitUnits: bigint,
): HubuRefusal | undefined {
  const { revision, currency } = funds.budget;
  if (expectedRevision !== revision) {
    return refuse(
      'budget_revision_conflict',
      `expected_revision: the budget is at revision ${revision}; read it again, then resend`,
      { expected_revision: expectedRevision, current_revision: revision },
    );
  }
  const committed = committedUnits(funds);
  const { topUpUnits } = funds.balance;
  if (limitUnits + topUpUnits < committed) {
    return refuse(
      'budget_limit_below_committed',
      `amount_limit: ${formatUnits(committed)} is already spent or held; set at least that, ` +
        'or revoke the budget',
      showMoney({ requested_amount: limitUnits, committed_amount: committed }, currency),
    );
  }
  return refuseUncountable(limitUnits + topUpUnits);
}
