import { GOVERNANCE_OUTCOMES, type GovernanceSummary } from '@hubu/contracts/hubu';
import type { Owner } from '../../generated';
import { CATEGORIES } from './facts';
import { USUAL_SOURCES } from './record-views';

/**
 * What the journal can and cannot tell. Facts are stored with their steps, so it is complete from
 * the day that the owner was made, but executors do not say why they release a claim.
 */
export function captureView(
  owner: Owner,
  now: Date,
): Pick<GovernanceSummary, 'record_coverage' | 'unsupported_signals' | 'legacy_coverage'> {
  const since = owner.createdAt.toISOString();
  return {
    record_coverage: CATEGORIES.map((category) => {
      const supported = category !== 'execution_failure';
      const source = USUAL_SOURCES[GOVERNANCE_OUTCOMES[category][0]];
      const declaration = { source, state: 'enabled', effective_at: since, recorded_at: since };
      return {
        category,
        supported,
        complete_history: supported,
        capture_declarations: supported ? [declaration] : [],
      };
    }),
    unsupported_signals: ['provider_execution_failure'],
    legacy_coverage: {
      observed_at: now.toISOString(),
      assessed: true,
      unlinked_metrics: [],
      unlinked_human_approval_backlog: 0,
      unlinked_reconciliation_backlog: 0,
      broader_attribution_unknown: false,
    },
  };
}
