import assert from 'node:assert/strict';
import type { Reader } from '@hubu/database';
import { tables } from '../generated';
import { EMPTY_LEDGER_HEAD, postingHash } from '../ledger/chain';
import { expenseOf } from '../ledger/post';
import type { Model } from './model';
import type { World } from './world';

/** Holds the stored balances, ledger and journal of an owner to the model's. */
export async function audit(
  reader: Reader,
  ownerId: string,
  world: World,
  model: Model,
): Promise<void> {
  const expected = model.usage();
  for (const [name, budgetId] of world.budgetIds) {
    for (const balance of await reader.find(tables.balance, ['budgetId'], [[budgetId]])) {
      const period = `${name}/${balance.period}`;
      assert.deepEqual(
        { period, consumed: balance.consumedUnits, frozen: balance.frozenUnits },
        { period, consumed: 0n, frozen: 0n, ...expected.get(period) },
      );
      expected.delete(period);
    }
  }
  assert.deepEqual([...expected.keys()], [], 'these periods have no balance');

  const inOrder = 'WHERE "ownerId" = ? ORDER BY "position"';
  let head = EMPTY_LEDGER_HEAD;
  let expenseAtto = 0n;
  for (const posting of await reader.select(tables.posting, inOrder, [ownerId])) {
    assert.equal(posting.hash, (head = postingHash(head, posting)), 'the chain is broken');
    expenseAtto += expenseOf(posting);
  }
  const billNanos = [...model.attempts.values()].reduce((sum, { bill }) => sum + bill, 0n);
  assert.equal(expenseAtto, billNanos * 10n ** 9n, 'the ledger differs from the bill');

  const journal = await reader.find(tables.transition, ['ownerId'], [[ownerId]]);
  const firstSteps = journal.filter(({ earlierAttemptOutcomes }) => earlierAttemptOutcomes === 0);
  assert.equal(firstSteps.length, model.attempts.size, 'attempts were lost or repeated');
  assert.ok(
    journal.every(({ outcomes, earlierAttemptOutcomes }) => !(outcomes & earlierAttemptOutcomes)),
    'a fact was recorded twice',
  );
}
