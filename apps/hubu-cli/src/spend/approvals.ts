import type { Cli } from '../frame/cli';
import { findAgent } from '../lookup/find-agent';
import { hubuOf } from '../services/clients';
import { money } from '../terminal/money';
import { status } from '../terminal/status';
import { time } from '../terminal/time';
import { printDecision } from './print-decision';

interface ApprovalOptions {
  approvalRequestId: string;
}

export async function showApproval(
  cli: Cli,
  { approvalRequestId }: ApprovalOptions,
): Promise<void> {
  const hubu = hubuOf(cli);
  const approval = await hubu.getApproval({ approval_request_id: approvalRequestId });
  if (cli.globals.json) return cli.out.json(approval);
  const { review } = approval;
  const scope = review.execution_scope;
  const agent = await findAgent(hubu, review.agent_id);
  cli.out.fields({
    Request: approval.approval_request_id,
    Status: status(approval.status),
    Expires: time(approval.expires_at),
    Agent: `${agent.display_name} (${agent.agent_id})`,
    Amount: money(cli, review.amount),
    'Paid to': review.merchant ?? scope?.billing_merchant.display_name,
    Provider: review.merchant ? null : scope?.provider.display_name,
    Model: scope?.model,
    'Image size': scope?.image_size,
    Policy: review.policy_reasons.join('; ') || review.policy_summary,
    "Agent's reason": review.reason,
  });
  if (approval.status === 'pending') {
    cli.out.note(
      `Decide with: hubu spend approval approve|deny --approval-request-id ${approval.approval_request_id}`,
    );
  }
}

export function approve(cli: Cli, options: ApprovalOptions): Promise<void> {
  return resolve(cli, options, 'approve');
}

export function deny(cli: Cli, options: ApprovalOptions): Promise<void> {
  return resolve(cli, options, 'deny');
}

async function resolve(
  cli: Cli,
  { approvalRequestId }: ApprovalOptions,
  decision: 'approve' | 'deny',
): Promise<void> {
  const hubu = hubuOf(cli);
  printDecision(
    cli,
    await hubu.resolveApproval({ approval_request_id: approvalRequestId, decision }),
  );
}
