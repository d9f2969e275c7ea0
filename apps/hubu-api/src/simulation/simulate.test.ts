import { createTestDatabase, engines } from '@hubu/testing';
import { simulate } from './simulate';

it.each(engines)('the rules agree with the model on %s, whatever the order', async (engine) => {
  const coverage = await simulate(await createTestDatabase(engine), [1, 2, 3, 4, 5]);

  // A run that never reached the hard cases would prove little.
  expect([...coverage.keys()]).toEqual(
    expect.arrayContaining([
      'approve allow',
      'approve approval_expired',
      'authorize operation_conflict',
      'claim spend_auth_token_expired',
      'claim spending_frozen',
      'correct ok',
      'reconcile ok',
      'set-limit budget_limit_below_committed',
      'settle claim_expired',
      'settle cost_exceeds_authorization',
      'settle receipt_conflict',
    ]),
  );
});
