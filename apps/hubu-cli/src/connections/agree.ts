import { AGREEMENT_REQUIRED } from '@hubu/contracts/hub';
import type { Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { confirmOrStop } from '../input/prompt';
import { hubOf } from '../services/clients';
import { resultOf } from '../services/hub-tools';

export interface AgreeOptions {
  yes?: boolean;
}

/** Where the hub says what a change would delete, asks the person and sends it again. */
export async function withAgreement<Result>(
  { out }: Cli,
  { yes }: AgreeOptions,
  send: (agreed_to?: string) => Promise<Result>,
): Promise<Result> {
  try {
    return await send();
  } catch (error) {
    if (!(error instanceof CliError) || error.code !== AGREEMENT_REQUIRED) throw error;
    if (yes) out.warn(error.message);
    else await confirmOrStop(`${error.message} Go ahead?`);
    return send(error.message);
  }
}

export function callAsking<Result>(
  cli: Cli,
  options: AgreeOptions,
  call: { tool: string; arguments: Record<string, unknown>; operator_token?: string },
): Promise<Result> {
  return withAgreement(cli, options, async (agreed_to) =>
    resultOf<Result>(await hubOf(cli).callTool({ ...call, agreed_to })),
  );
}
