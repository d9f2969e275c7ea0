import { randomUUID } from 'node:crypto';
import type { Execution } from '@hubu/contracts/gongbu';
import type { Cli } from '../frame/cli';
import { exitCodes } from '../frame/cli-error';
import { optionalAmount } from '../input/typed-amount';
import { gongbuOf } from '../services/clients';
import { money } from '../terminal/money';
import { status } from '../terminal/status';

interface ReconcileOptions {
  action: 'reinspect' | 'settle' | 'release';
  actionId?: string;
  providerReference?: string;
  note?: string;
  billedAmount?: string;
}

export async function showExecution(cli: Cli, _: object, execution_id: string): Promise<void> {
  printExecution(cli, await gongbuOf(cli).getExecution({ execution_id }));
}

export async function reconcileExecution(
  cli: Cli,
  options: ReconcileOptions,
  execution_id: string,
): Promise<void> {
  const execution = await gongbuOf(cli).reconcileExecution({
    execution_id,
    schema_version: 1,
    action_id: options.actionId ?? randomUUID(),
    action: options.action,
    evidence: {
      provider_reference: options.providerReference,
      note: options.note,
      billed_amount: optionalAmount(options.billedAmount, '--billed-amount'),
    },
  });
  printExecution(cli, execution);
  cli.out.note(`Accepted. Follow it with: hubu execution show ${execution.execution_id}`);
}

export async function attestRedaction(cli: Cli, _: object, execution_id: string): Promise<void> {
  const answer = await gongbuOf(cli).attestRedaction({ execution_id });
  cli.out.result(answer, () =>
    cli.out.table(
      answer.checks,
      {
        CHECK: (check) => check.name,
        RESULT: (check) => status(check.passed ? 'passed' : 'failed'),
      },
      'No check applies.',
    ),
  );
  if (!answer.attested) process.exitCode = exitCodes.failed;
}

function printExecution(cli: Cli, execution: Execution): void {
  cli.out.result(execution, () => {
    cli.out.fields({
      Execution: execution.execution_id,
      Status: status(execution.status),
      Failure: execution.failure && `${execution.failure.code}: ${execution.failure.message}`,
      Authorized: money(cli, execution.authorization.amount),
      Claim: execution.claim_id,
      Created: execution.created_at,
      Completed: execution.completed_at,
      Notice: execution.notice,
    });
    cli.out.line();
    cli.out.table(
      execution.artifacts,
      {
        ARTIFACT: (artifact) => artifact.artifact_id,
        TYPE: (artifact) => artifact.media_type,
        PIXELS: ({ metadata }) => `${metadata.width}x${metadata.height}`,
        BYTES: (artifact) => artifact.size_bytes,
      },
      'No artifacts.',
    );
  });
}
