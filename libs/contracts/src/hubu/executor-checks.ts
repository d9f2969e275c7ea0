import { UNIT_SCALE } from '@hubu/money';
import { isGiven, isSentObject, type Sent, type Violation } from '../rules';
import type { HubuErrorCode } from './errors';
import { centsInput, currencyInput, isInt64Text } from './money';
import { EXECUTOR_CONTRACT, EXECUTOR_CONTRACTS } from './protocol';

// Executors match on these codes, on parts of these messages, and on which refusal comes first.

const RETIRED_KEYS = ['operation_key', 'agent_id', 'executor_execution_id'];

/** Either of these makes a settle or a release a person's reconciliation. */
export const EVIDENCE_KEYS = ['provider_reference', 'evidence'];
/** A claim is finalized by its own id, never by any of these. */
export const OTHER_IDENTITY_KEYS = ['spend_auth_token_id', ...RETIRED_KEYS];

export function tokenViolation(sent: Sent): Violation | undefined {
  return retiredKey(sent) ?? unsupportedContract(sent['contract_version']);
}

export function claimViolation(sent: Sent): Violation | undefined {
  const checkAmount = sent['contract_version'] === EXECUTOR_CONTRACT ? exactAmount : centsAmount;
  return tokenViolation(sent) ?? checkAmount(sent);
}

export function claimIdViolation(sent: Sent): Violation | undefined {
  if (!('spend_auth_token_id' in sent)) return retiredKey(sent);
  return violation(
    'finalize_by_claim_id',
    'spend_auth_token_id',
    'finalize with claim_id instead; to recover a lost claim_id, ' +
      'replay the identical claim with the same spend_auth_token_id',
  );
}

export function finalizeViolation(sent: Sent): Violation | undefined {
  if (!EVIDENCE_KEYS.some((key) => isGiven(sent[key]))) return claimIdViolation(sent);
  const other = OTHER_IDENTITY_KEYS.find((key) => key in sent);
  if (other) {
    return { field: other, message: 'a reconciliation names its claim by claim_id; remove this' };
  }
  const missing = EVIDENCE_KEYS.find((key) => !isGiven(sent[key]));
  return missing ? { field: missing, message: 'is required to reconcile a claim' } : undefined;
}

function retiredKey(sent: Sent): Violation | undefined {
  const key = RETIRED_KEYS.find((retired) => retired in sent);
  return key
    ? violation('retired_identity', key, 'is one of the retired v4.3 identity fields; remove it')
    : undefined;
}

function unsupportedContract(version: unknown): Violation | undefined {
  if (!isGiven(version) || EXECUTOR_CONTRACTS.some((known) => known === version)) return undefined;
  return violation(
    'unsupported_contract',
    'contract_version',
    `unsupported executor contract_version; send ${EXECUTOR_CONTRACTS.join(' or ')}`,
  );
}

function exactAmount({ amount, amount_cents }: Sent): Violation | undefined {
  if (isGiven(amount_cents)) {
    return badAmount('amount_cents', `${EXECUTOR_CONTRACT} takes amount, not amount_cents`);
  }
  if (!isSentObject(amount)) {
    return badAmount('amount', 'must be {units, scale, currency}, as the authorization shows it');
  }
  if (!isGiven(amount['scale'])) return badAmount('amount', 'amount.scale is required; send 6');
  if (amount['scale'] !== UNIT_SCALE) return badAmount('amount', 'amount.scale must be 6');
  if (!isInt64Text(amount['units']) || BigInt(amount['units']) === 0n) {
    return badAmount('amount', 'amount.units must be a string of digits above zero, within int64');
  }
  return currencyInput.safeParse(amount['currency']).success
    ? undefined
    : badAmount('amount', "amount.currency must be the authorization's currency");
}

function centsAmount({ amount, amount_cents }: Sent): Violation | undefined {
  if (isGiven(amount)) {
    return badAmount('amount', `needs contract_version ${EXECUTOR_CONTRACT}; or send amount_cents`);
  }
  return centsInput.safeParse(amount_cents).success
    ? undefined
    : badAmount('amount_cents', 'must be the authorized amount, rounded up to whole cents');
}

function badAmount(field: string, message: string): Violation {
  return violation('invalid_amount', field, message);
}

function violation(code: HubuErrorCode, field: string, message: string): Violation {
  return { code, field, message };
}
