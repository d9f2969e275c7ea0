import type { Decision } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { allowance, money } from '../terminal/money';
import { status } from '../terminal/status';
import { time } from '../terminal/time';
import { callsFields } from './approval-terms';

export function printDecision(cli: Cli, decision: Decision): void {
  const { budget_hold: hold, payment, approval } = decision;
  cli.out.result(decision, () => {
    cli.out.fields({
      Decision: status(decision.decision),
      Because: decision.reasons.join('; ') || decision.policy_decision.summary,
      Limit: decision.limit_reached?.message,
      Replay: decision.idempotent_replay
        ? 'yes: this is the earlier answer, and nothing new was spent'
        : null,
      Authorization: decision.decision_id,
      ...(approval?.model_calls?.ends_at && callsFields(approval.model_calls)),
      Token: payment ? null : decision.auth_token_id,
      'Claim before': hold?.status === 'frozen' ? time(decision.authorization_expires_at) : null,
      Hold: hold && `${money(cli, hold.amount)}, ${hold.status}`,
      'Budget left': hold && `${allowance(cli, hold.remaining_amount)} (${hold.budget_id})`,
      'Mock payment':
        payment && `${payment.failure_reason ?? payment.status} (${payment.payment_id})`,
      Transaction: payment?.ledger_transaction_id,
    });
    if (approval?.status === 'pending') {
      cli.out.note(
        `Review it with: hubu spend approval get --approval-request-id ${approval.approval_request_id}`,
      );
    } else if (decision.decision === 'deny') {
      cli.out.note(decision.retry_guidance.message);
    }
  });
}
