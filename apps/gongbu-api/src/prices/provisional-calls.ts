import type { Driver } from '@hubu/database';
import type { Records } from '@hubu/executor';
import { tables } from '../generated';
import { storedTier, type References } from './receipt';
import type { Usage } from './usage';

export interface ProvisionalUse {
  claimId: string;
  provider: string;
  /** As the client named it, since that is the name whose price is awaited. */
  model: string;
  /** The tier that the call is billed at. */
  tier: string;
  at: Date;
  usage: Usage;
  isUsageEstimated: boolean;
  receipt: References;
}

/** The calls that were booked at a provisional price, each kept until it has been corrected. */
export class ProvisionalCalls {
  constructor(readonly database: Driver) {}

  /** Notes a call in the commit that stores its outcome. */
  recordsFor({ model, tier, at, usage, receipt, ...call }: ProvisionalUse): Records {
    const row = {
      claimId: call.claimId,
      provider: call.provider,
      model: model.toLowerCase(),
      tier: storedTier(tier),
      calledAt: at,
      usage: JSON.stringify({ ...usage, tier: undefined }),
      isUsageEstimated: call.isUsageEstimated,
      providerRequestId: receipt.provider_request_id,
      artifactReference: receipt.artifact_reference,
      // Its price may have come while it ran.
      dueAt: new Date(),
    };
    // A real answer may follow an outcome in doubt.
    return (transaction) =>
      Promise.all([
        transaction.execute('DELETE FROM "ProvisionalCall" WHERE "claimId" = ?', [row.claimId]),
        transaction.insert(tables.provisionalCall, [row]),
      ]);
  }
}
