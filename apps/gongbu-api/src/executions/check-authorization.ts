import type { Refusal } from '@hubu/contracts';
import { refuseAdmission, type AdmissionReason, type Quote } from '@hubu/contracts/gongbu';
import { SCOPE_PARTS, type Spend } from '@hubu/contracts/hubu';
import { unitsOf } from '@hubu/money';

function refuse(reason: AdmissionReason, problem: string): Refusal {
  return refuseAdmission(reason, ['spend_auth_token_id'], `spend_auth_token_id: ${problem}`);
}

/** Another account's authorization looks the same as an unknown one. */
export const UNUSABLE = refuse(
  'authorization_unusable',
  'is unknown, expired, used, or not for this account and executor; authorize again',
);

/** Refuses unless the authorization was given for this very work, and covers its price. */
export function checkAuthorization(spend: Spend, quote: Quote): Refusal | undefined {
  const { execution_scope: scope, untested_policy_fields: untested } = spend;
  const wanted = quote.execution_scope;
  const differing = [
    ...(spend.currency === quote.currency ? [] : ['currency']),
    ...SCOPE_PARTS.filter((part) => scope?.[part].id !== wanted[part]),
    ...(['model', 'image_size'] as const).filter(
      (part) => (scope?.[part] ?? wanted[part]) !== wanted[part],
    ),
  ];
  const remedy = `authorize ${quote.amount} ${quote.currency} with execution_scope ${JSON.stringify(wanted)}`;

  if (differing.length > 0) {
    const problem = `was authorized for another ${differing.join(', ')}; ${remedy}`;
    return refuse('authorization_scope_mismatch', problem);
  }
  if (untested?.length) {
    const problem = `leaves out ${untested.join(' and ')}, which the agent's policy tests; ${remedy}`;
    return refuse('authorization_scope_incomplete', problem);
  }
  if (BigInt(spend.amount.units) < unitsOf(quote.amount)) {
    return refuse('authorization_below_price', `holds only ${spend.amount.display}; ${remedy}`);
  }
  return undefined;
}
