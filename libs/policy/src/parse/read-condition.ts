import { FIELDS, OPERATORS, type Condition } from '../language';
import { readValue } from './read-value';
import type { YamlNode } from './yaml-node';

const MAX_DEPTH = 32;

export function readCondition(node: YamlNode, depth = 1): Condition {
  if (depth > MAX_DEPTH) node.fail(`conditions may be nested at most ${MAX_DEPTH} deep`);
  const mapping = node.mapping('{ op: lte, field: amount, value: { money: "5.00" } }');
  const operator = mapping.required('op');
  const op = operator.word(OPERATORS);

  switch (op) {
    case 'all':
    case 'any': {
      const items = someItems(mapping.allowOnly('op', 'conditions').required('conditions'));
      return { op, conditions: items.map((item) => readCondition(item, depth + 1)) };
    }
    case 'not': {
      const inner = mapping.allowOnly('op', 'condition').required('condition');
      return { op, condition: readCondition(inner, depth + 1) };
    }
    case 'exists':
      return { op, field: mapping.allowOnly('op', 'field').required('field').word(FIELDS) };
    case 'in': {
      const field = mapping.allowOnly('op', 'field', 'values').required('field').word(FIELDS);
      const items = someItems(mapping.required('values'));
      return { op, field, values: items.map((item) => readValue(item, field)) };
    }
    default: {
      const field = mapping.allowOnly('op', 'field', 'value').required('field').word(FIELDS);
      if (field !== 'amount' && op !== 'eq' && op !== 'neq') {
        operator.fail(`${op} compares only amounts; test ${field} with eq, neq, in or exists`);
      }
      return { op, field, value: readValue(mapping.required('value'), field) };
    }
  }
}

function someItems(node: YamlNode): YamlNode[] {
  const items = node.isEmpty ? [] : node.items();
  return items.length > 0 ? items : node.fail('must list at least one item');
}
