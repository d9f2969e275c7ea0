import { Refusal } from '@hubu/contracts';
import { parsePolicy } from '@hubu/policy';
import type { ParseAnswer } from './policies/policy-yaml';

export { policyToYaml as print } from '@hubu/policy';

export function parse(yaml: string): ParseAnswer {
  const result = parsePolicy(yaml);
  return result instanceof Refusal ? { refused: result } : result;
}
