import { Refusal } from '@hubu/contracts';
import { SANDBOX_MODEL } from '@hubu/contracts/gongbu';
import type { BatchResult } from '@hubu/contracts/hubu';
import type { HubuUnavailableError } from '@hubu/executor';
import { formatUnits } from '@hubu/money';
import type { Call } from '../call';
import type { Meter } from '../meter';
import { refuse, type ModelCode, type ModelRefusal } from '../refusals';
import { SANDBOX } from '../upstream/upstreams';

type Result<Outcome> = Extract<BatchResult, { outcome: Outcome }>;
export type Admitted = Result<'admitted'>;
export type Declined = Result<'declined'>;

export const NO_KEY = refuse(
  'unauthorized',
  "the API key must be a Hubu agent's key; the agent's owner can issue one",
);

const CODES: Record<Declined['cause'], ModelCode> = {
  policy: 'policy_denied',
  needs_approval: 'approval_required',
  budget: 'budget_exceeded',
  no_budget: 'no_budget',
  frozen: 'spending_frozen',
};

export async function admit(
  { executor }: Meter,
  call: Call,
  { claimId, units, tentative }: { claimId: string; units: bigint; tentative: boolean },
): Promise<Admitted | Declined | ModelRefusal> {
  const terms = termsOf(call, units);
  const result = await executor.courier(
    { op: 'admit', claim_id: claimId, tentative, ...terms },
    call.visit.requestId,
  );
  return result.outcome === 'admitted' ? result : unlessDeclined(result);
}

export async function check(
  { executor }: Meter,
  call: Call,
  units: bigint,
): Promise<Result<'fits'> | Declined | ModelRefusal> {
  const result = await executor.courier(
    { op: 'check', ...termsOf(call, units) },
    call.visit.requestId,
  );
  return result.outcome === 'fits' ? result : unlessDeclined(result);
}

/** Gives the key's account. Hubu names it whatever it decides, so any call will do to ask with. */
export async function identify({ executor }: Meter, key: string): Promise<string | ModelRefusal> {
  const terms = { agent_key: key, provider: SANDBOX.name, model: SANDBOX_MODEL, units: '1' };
  const result = await executor.courier({ op: 'check', ...terms });
  const verdict = result.outcome === 'fits' ? result : unlessDeclined(result);
  return verdict instanceof Refusal ? verdict : verdict.account_id;
}

/** Whether it would fit if every hold on the limit that is short were freed. */
export function willFitLater({ limit_reached: limit }: Declined, units: bigint): boolean {
  if (!limit) return false;
  return BigInt(limit.remaining_amount.units) + BigInt(limit.frozen_amount.units) >= units;
}

export function refusalFor(declined: Declined, units: bigint): ModelRefusal {
  const { cause, message, authorization_id, limit_reached } = declined;
  const need = `the call may cost up to ${formatUnits(units)} usd`;
  const texts: Partial<Record<Declined['cause'], string>> = {
    budget: `${need}, and ${message}. A lower output cap needs less`,
    needs_approval: `${need} and needs approval (${message}). Once a person approves, send it again`,
  };
  return refuse(CODES[cause], texts[cause] ?? message, { authorization_id, limit_reached });
}

export function unavailable({ message }: HubuUnavailableError): ModelRefusal {
  return refuse('hubu_unavailable', `${message}, so nothing was sent; try again shortly`);
}

function termsOf(
  { agentKey, demand }: Call,
  units: bigint,
): Record<'agent_key' | 'provider' | 'model' | 'units', string> {
  const { provider, price } = demand;
  return { agent_key: agentKey, provider, model: price.model, units: String(units) };
}

function unlessDeclined(result: BatchResult): Declined | ModelRefusal {
  if (result.outcome === 'declined') return result;
  if (result.outcome !== 'failed') throw new Error(`Hubu answered ${result.outcome} out of turn`);
  return result.error_code === 'unauthorized' ? NO_KEY : refuse('policy_denied', result.error);
}
