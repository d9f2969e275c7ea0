import type { Currency } from '@hubu/money';

/** Weakest first: of the rules that match, the strongest effect wins. */
export const EFFECTS = ['allow', 'needs_approval', 'deny'] as const;
export type Effect = (typeof EFFECTS)[number];

export const FIELDS = [
  'amount',
  'currency',
  'agent_id',
  'provider',
  'executor',
  'capability',
  'billing_merchant',
  'merchant',
  'category',
  'model',
  'model_price',
  'image_size',
] as const;
export type Field = (typeof FIELDS)[number];

const COMPARISONS = ['eq', 'neq', 'gt', 'gte', 'lt', 'lte'] as const;
export type Comparison = (typeof COMPARISONS)[number];

export const OPERATORS = ['all', 'any', 'not', ...COMPARISONS, 'in', 'exists'] as const;

export type Value =
  | { money: string }
  | { money_cents: number }
  | { currency: Currency }
  | { agent_id: string }
  | { string: string };

/** A condition that looks at one field of the request. */
export type Test =
  | { op: Comparison; field: Field; value: Value }
  | { op: 'in'; field: Field; values: Value[] }
  | { op: 'exists'; field: Field };

export type Condition =
  { op: 'all' | 'any'; conditions: Condition[] } | { op: 'not'; condition: Condition } | Test;

export interface Rule {
  id: string;
  effect: Effect;
  reason: string;
  when: Condition;
}

export interface Policy {
  id: string;
  version: string;
  default_effect: Effect;
  rules: Rule[];
}
