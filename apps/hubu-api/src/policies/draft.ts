import { Refusal } from '@hubu/contracts';
import {
  declarativeKey,
  type ApplyPolicyInput,
  type HubuRefusal,
  type Warning,
} from '@hubu/contracts/hubu';
import { parsePolicy, type Policy as PolicyText } from '@hubu/policy';
import { fingerprint } from '../books/fingerprint';
import { refuse } from '../books/refusals';

/** A policy that was sent and is valid. It is prepared before the writer's turn, as parsing is slow. */
export interface Draft {
  key: string;
  text: PolicyText;
  payloadHash: string;
  warnings: Warning[];
}

export function readDraft(input: ApplyPolicyInput): Draft | HubuRefusal {
  const parsed = parsePolicy(input.policy_yaml);
  if (parsed instanceof Refusal) return parsed;

  const key = input.declarative_key ?? parsed.policy.id;
  if (!declarativeKey.safeParse(key).success) {
    return refuse(
      'invalid_policy',
      "the policy's id cannot serve as its key; use only A-Z a-z 0-9 _ . - in it, or send declarative_key",
    );
  }
  return {
    key,
    text: parsed.policy,
    payloadHash: fingerprint(parsed.policy),
    warnings: parsed.warnings.map((message) => ({ code: 'questionable_rule', message })),
  };
}
