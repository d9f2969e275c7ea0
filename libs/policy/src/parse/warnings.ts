import { formatUnits, UNITS_PER_CENT } from '@hubu/money';
import { testsOf } from '../conditions';
import type { Field, Policy, Rule } from '../language';

const ALWAYS_PRESENT: readonly Field[] = ['amount', 'currency', 'agent_id'];

/** What is valid, yet may not be what its author meant. */
export function findWarnings(policy: Policy): string[] {
  return [...new Set(policy.rules.flatMap((rule) => [...subCents(rule), ...dodges(rule)]))];
}

function subCents(rule: Rule): string[] {
  return testsOf(rule.when)
    .flatMap(({ operands }) => operands)
    .filter((operand) => typeof operand === 'bigint')
    .filter((units) => units % UNITS_PER_CENT !== 0n)
    .map(
      (units) =>
        `rule ${rule.id} uses the sub-cent amount ${formatUnits(units)}, which is compared exactly; check its decimal point`,
    );
}

function dodges(rule: Rule): string[] {
  if (rule.effect === 'allow') return [];
  const tests = testsOf(rule.when);
  const guarded = tests.filter(({ test }) => test.op === 'exists').map(({ test }) => test.field);
  return tests
    .filter(({ test, negated }) => test.op === 'neq' && !negated)
    .map(({ test }) => test.field)
    .filter((field) => !ALWAYS_PRESENT.includes(field) && !guarded.includes(field))
    .map(
      (field) =>
        `rule ${rule.id} does not stop a request that leaves out ${field}, because neq is false for an absent field; to stop those too, put eq inside not`,
    );
}
