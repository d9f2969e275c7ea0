import { Counter } from 'prom-client';
import { OUTCOME_BITS, type Outcome } from './outcomes';

const counts = new Map(Object.keys(OUTCOME_BITS).map((outcome) => [outcome, 0]));

new Counter({
  name: 'hubu_decisions_total',
  help: 'Committed decisions and later steps of authorizations, by governance outcome.',
  labelNames: ['outcome'],
  // Labels are resolved when someone asks, and not on the money path.
  collect() {
    this.reset();
    for (const [outcome, count] of counts) this.inc({ outcome }, count);
  },
});

export function countOutcomes(outcomes: readonly Outcome[]): void {
  for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
}
