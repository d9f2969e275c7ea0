export { compilePolicy, type CompiledPolicy } from './compile';
export { describeCondition, testsOf } from './conditions';
export type { Evaluation } from './evaluation';
export type { Facts } from './facts';
export type { Condition, Effect, Field, Policy, Rule } from './language';
export { parsePolicy, type ParsedPolicy } from './parse/parse-policy';
export { POLICY_TEMPLATE, STARTER_POLICY_YAML } from './templates';
export { policyToYaml } from './to-yaml';
