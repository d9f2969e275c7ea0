import { formatUnits, unitsFromCents, unitsOf } from '@hubu/money';
import type { Comparison, Condition, Test, Value } from './language';

/** Units for an amount, text for any other value. */
export type Operand = bigint | string;

export interface FoundTest {
  test: Test;
  operands: Operand[];
  /** Whether an odd number of `not`s enclose it. */
  negated: boolean;
}

const SYMBOLS: Record<Comparison, string> = {
  eq: '=',
  neq: '!=',
  gt: '>',
  gte: '>=',
  lt: '<',
  lte: '<=',
};

export function operandOf(value: Value): Operand {
  if ('string' in value) return value.string;
  if ('currency' in value) return value.currency;
  if ('agent_id' in value) return value.agent_id;
  if ('money_cents' in value) return unitsFromCents(value.money_cents);
  return unitsOf(value.money);
}

/** Every test of a field inside a condition, in the order written. */
export function testsOf(condition: Condition, negated = false): FoundTest[] {
  switch (condition.op) {
    case 'all':
    case 'any':
      return condition.conditions.flatMap((inner) => testsOf(inner, negated));
    case 'not':
      return testsOf(condition.condition, !negated);
    case 'exists':
      return [{ test: condition, operands: [], negated }];
    case 'in':
      return [{ test: condition, operands: condition.values.map(operandOf), negated }];
    default:
      return [{ test: condition, operands: [operandOf(condition.value)], negated }];
  }
}

/** One line for people, such as `amount <= 5.00 and category = "images"`. */
export function describeCondition(condition: Condition): string {
  switch (condition.op) {
    case 'all':
    case 'any':
      return condition.conditions.map(describePart).join(condition.op === 'all' ? ' and ' : ' or ');
    case 'not':
      return `not (${describeCondition(condition.condition)})`;
    case 'exists':
      return `${condition.field} exists`;
    case 'in':
      return `${condition.field} in [${condition.values.map(describeValue).join(', ')}]`;
    default:
      return `${condition.field} ${SYMBOLS[condition.op]} ${describeValue(condition.value)}`;
  }
}

function describePart(condition: Condition): string {
  const text = describeCondition(condition);
  return 'conditions' in condition ? `(${text})` : text;
}

function describeValue(value: Value): string {
  const operand = operandOf(value);
  return typeof operand === 'bigint' ? formatUnits(operand) : JSON.stringify(operand);
}
