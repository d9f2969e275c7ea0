import { hash } from 'node:crypto';
import { GOVERNANCE_OUTCOMES, type GovernanceCategory } from '@hubu/contracts/hubu';
import { OUTCOME_BITS, type Outcome } from '../../books/outcomes';
import { present } from '../../books/present';
import type { Transition } from '../../generated';

/** One outcome of one transition. */
export interface Fact {
  transition: Transition;
  outcome: Outcome;
}

export const CATEGORIES = Object.keys(GOVERNANCE_OUTCOMES) as GovernanceCategory[];
export const OUTCOMES = Object.keys(OUTCOME_BITS) as Outcome[];

const RECORD_ID = /^lev_([0-9a-f]{12})[0-9a-f]{20}$/;
/** A fact's position is its transition's sequence, followed by these bits for its outcome. */
const OUTCOME_WIDTH = 5n;

export function outcomesIn(bits: number): Outcome[] {
  return OUTCOMES.filter((outcome) => bits & OUTCOME_BITS[outcome]);
}

export function categoryOf(outcome: Outcome): GovernanceCategory {
  const outcomesOf = (category: GovernanceCategory): readonly Outcome[] =>
    GOVERNANCE_OUTCOMES[category];
  return present(CATEGORIES.find((category) => outcomesOf(category).includes(outcome)));
}

/** The transition's facts that have one of the outcomes, the last first. */
export function factsOf(transition: Transition, outcomes: number): Fact[] {
  return outcomesIn(transition.outcomes & outcomes)
    .reverse()
    .map((outcome) => ({ transition, outcome }));
}

export function positionOf({ transition, outcome }: Fact): bigint {
  return (transition.sequence << OUTCOME_WIDTH) + BigInt(OUTCOMES.indexOf(outcome));
}

export function sequenceAt(position: bigint): bigint {
  return position >> OUTCOME_WIDTH;
}

/** It begins with the sequence, so it needs no index. The digest tells owners and facts apart. */
export function recordIdOf({ transition, outcome }: Fact): string {
  const sequence = transition.sequence.toString(16).padStart(12, '0');
  const digest = hash('sha256', `${transition.authorizationId} ${outcome}`);
  return `lev_${sequence}${digest.slice(0, 20)}`;
}

/** 0, which no transition has, for what is not a record id. */
export function sequenceInRecordId(recordId: string): bigint {
  return BigInt(`0x${RECORD_ID.exec(recordId)?.[1] ?? 0}`);
}
