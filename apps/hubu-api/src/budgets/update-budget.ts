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
import { loadBudget, versionByRevision } from './store';
import { budgetView, versionView } from './views';
import { windowStatus } from './window';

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
      return { funds, successor };
    },
    decide(books, { funds, successor }) {
      const { budget } = funds;
      const answer = (version: BudgetVersion): Updated => ({
        applied_version: versionView(version, budget.currency),
        current_budget: budgetView(funds, books.now),
        idempotent_replay: version === successor,
      });
      if (successor?.limitUnits === limitUnits && successor.reason === reason) {
        return answer(successor);
      }
      const refusal = refuseUpdate(funds, input.expected_revision, limitUnits, books.now);
      if (refusal) return refusal;

      const version = books.insert(tables.budgetVersion, {
        id: books.newId('bgv'),
        ownerId: budget.ownerId,
        budgetId: budget.id,
        revision: budget.revision + 1,
        predecessorId: budget.versionId,
        limitUnits,
        reason,
        actor: caller.actor,
        createdAt: books.now,
      });
      const { id: versionId, revision } = version;
      books.update(tables.budget, budget, { versionId, revision, limitUnits });
      return answer(version);
    },
  });
}

function refuseUpdate(
  funds: Funds,
  expectedRevision: number,
  limitUnits: bigint,
  now: Date,
): HubuRefusal | undefined {
  const { revision, currency } = funds.budget;
  const status = windowStatus(funds.budget, now);
  if (status === 'revoked' || status === 'expired') {
    return refuse(`budget_${status}`, `the budget is ${status}; create a new one`);
  }
  if (expectedRevision !== revision) {
    return refuse(
      'budget_revision_conflict',
      `expected_revision: the budget is at revision ${revision}; read it again, then resend`,
      { expected_revision: expectedRevision, current_revision: revision },
    );
  }
  const committed = committedUnits(funds);
  if (limitUnits < committed) {
    return refuse(
      'budget_limit_below_committed',
      `amount_limit: ${formatUnits(committed)} is already spent or held; set at least that, ` +
        'or revoke the budget',
      showMoney({ requested_amount: limitUnits, committed_amount: committed }, currency),
    );
  }
  return undefined;
}
