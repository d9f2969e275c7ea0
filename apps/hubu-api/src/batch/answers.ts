import type { BatchResult } from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import { present } from '../books/present';
import type { Agent, Authorization } from '../generated';
import type { Assessment } from '../spend/admit';
import type { Terms } from '../spend/terms';

const CAUSE_OF_OBSTACLE = {
  insufficient_budget: 'budget',
  no_available_budget: 'no_budget',
  budget_unavailable: 'frozen',
} as const;

export function admitted(authorization: Authorization): BatchResult {
  return {
    outcome: 'admitted',
    authorization_id: authorization.id,
    account_id: authorization.accountId,
    held_units: `${authorization.amountUnits}`,
    claim_expires_at: present(authorization.claimExpiresAt).toISOString(),
  };
}

export function declined(
  agent: Agent,
  { amountUnits, currency }: Terms,
  assessment: Assessment,
  record: Authorization | undefined,
): BatchResult {
  const common = {
    outcome: 'declined',
    account_id: agent.accountId,
    authorization_id: record?.id,
  } as const;
  if (assessment.verdict === 'blocked') {
    const { reason, message, limit } = assessment.obstacle;
    return { ...common, cause: CAUSE_OF_OBSTACLE[reason], message, limit_reached: limit };
  }
  const { summary, reasons } = assessment.ruling.evaluation;
  const worstCost = `The call may cost up to ${formatUnits(amountUnits)} ${currency}.`;
  return {
    ...common,
    cause: assessment.verdict === 'forbidden' ? 'policy' : 'needs_approval',
    message: [worstCost, summary, ...reasons.map((reason) => `(${reason})`)].join(' '),
  };
}
