import { EXECUTOR_CONTRACT, type Decision, type HubuRequest } from '@hubu/contracts/hubu';

/** The claim of an allowed decision. */
export function claimRequest(decision: Decision): HubuRequest<'claim'> {
  const { auth_token_id, budget_hold, account_id, execution_scope } = decision;
  if (!auth_token_id || !budget_hold) throw new Error(`the decision was ${decision.decision}`);
  return {
    contract_version: EXECUTOR_CONTRACT,
    spend_auth_token_id: auth_token_id,
    account_id,
    amount: budget_hold.amount,
    execution_scope,
  };
}

/** A receipt for a decimal cost in USD, at the scale that it is written in. */
export function receiptFor(cost: string): HubuRequest<'settleLate'>['receipt'] {
  const [whole, places = ''] = cost.split('.');
  return {
    actual_vendor_cost: { amount: Number(whole + places), scale: places.length, currency: 'usd' },
    provider_request_id: 'request-1',
    artifact_reference: 'artifact-1',
    price_model_snapshot: { currency: 'USD' },
  };
}
