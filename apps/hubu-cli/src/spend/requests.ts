import type { HubuRequest } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { exitCodes, usageError } from '../frame/cli-error';
import { typedAmount } from '../input/typed-amount';
import { findAgent } from '../lookup/find-agent';
import { hubuOf, type Hubu } from '../services/clients';
import { printDecision } from './print-decision';

interface SpenderOptions {
  operationKey: string;
  accountId?: string;
  agentId?: string;
}

export interface ScopeOptions {
  provider?: string;
  executor?: string;
  capability?: string;
  billingMerchant?: string;
  model?: string;
  imageSize?: string;
}

interface SpendOptions extends SpenderOptions, ScopeOptions {
  amount: string;
  reason: string;
  currency?: string;
  category?: string;
  taskId?: string;
  leaseProfile?: string;
  merchant?: string;
}

const EXIT_BY_DECISION = {
  allow: 0,
  deny: exitCodes.denied,
  needs_approval: exitCodes.needsApproval,
};

export function pay(cli: Cli, options: SpendOptions): Promise<void> {
  return requestSpend(cli, 'pay', options);
}

export function authorize(cli: Cli, options: SpendOptions): Promise<void> {
  return requestSpend(cli, 'authorize', options);
}

export async function voidAuthorization(
  cli: Cli,
  options: SpenderOptions & { spendAuthTokenId: string },
): Promise<void> {
  const hubu = hubuOf(cli);
  const voided = await hubu.voidAuthorization({
    spend_auth_token_id: options.spendAuthTokenId,
    account_id: await accountIdOf(hubu, options),
    operation_key: options.operationKey,
  });
  cli.out.result(voided, () =>
    cli.out.line(`Authorization ${voided.decision_id} is void, and its funds are free.`),
  );
}

async function requestSpend(
  cli: Cli,
  route: 'pay' | 'authorize',
  options: SpendOptions,
): Promise<void> {
  const amount = typedAmount(options.amount, '--amount');
  const execution_scope = scopeOf(options);
  const hubu = hubuOf(cli);
  const decision = await hubu[route]({
    operation_key: options.operationKey,
    account_id: await accountIdOf(hubu, options),
    amount,
    reason: options.reason,
    currency: options.currency,
    category: options.category,
    task_id: options.taskId,
    lease_profile: options.leaseProfile,
    merchant: options.merchant,
    execution_scope,
  });
  printDecision(cli, decision);
  process.exitCode =
    decision.payment?.status === 'failed' ? exitCodes.failed : EXIT_BY_DECISION[decision.decision];
}

export function scopeOf(options: ScopeOptions): HubuRequest<'authorize'>['execution_scope'] {
  const { provider, executor, capability, billingMerchant, model, imageSize } = options;
  if (imageSize && !model) throw usageError('--image-size needs --model.', 'Name the model too.');
  if (provider && executor && capability && billingMerchant) {
    const parts = { provider, executor, capability, billing_merchant: billingMerchant };
    return { schema_version: model ? 2 : 1, ...parts, model, image_size: imageSize?.toLowerCase() };
  }
  if ((provider ?? executor ?? capability ?? billingMerchant ?? model) === undefined)
    return undefined;
  throw usageError(
    'A scope needs all of --provider, --executor, --capability and --billing-merchant.',
    'Take them from a row of "hubu scope list", or give --merchant instead.',
  );
}

async function accountIdOf(hubu: Hubu, { accountId, agentId }: SpenderOptions): Promise<string> {
  if (accountId !== undefined) return accountId;
  if (agentId !== undefined) return (await findAgent(hubu, agentId)).account_id;
  const { account_id } = await hubu.getOwnCredential({});
  if (account_id) return account_id;
  throw usageError('Nobody was named to pay.', 'Give --agent or --account-id.');
}
