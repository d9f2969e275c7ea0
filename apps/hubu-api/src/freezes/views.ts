import type { Freeze as FreezeView } from '@hubu/contracts/hubu';
import type { Freeze } from '../generated';

export function freezeView(freeze: Freeze): FreezeView {
  return {
    scope: freeze.scope,
    subject_id: freeze.subjectId,
    reason: freeze.reason,
    frozen_at: freeze.frozenAt.toISOString(),
    frozen_by: freeze.frozenBy,
    lifted_at: freeze.liftedAt?.toISOString() ?? null,
    lifted_by: freeze.liftedBy,
  };
}
