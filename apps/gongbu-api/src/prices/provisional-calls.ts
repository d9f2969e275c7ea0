import { receiptCost, type ReceiptInput } from '@hubu/contracts/hubu';
import type { Records } from '@hubu/executor';
import { chargeUnits } from '@hubu/money';
import { storedTier } from './receipt';
import { storeProvisionalCall } from './store';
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
  receipt: ReceiptInput;
}

/** Usage that is only estimated is never corrected to more than was booked for it. */
export type StoredUsage = Usage & { mostUnits?: string };

/** The calls that were booked at a provisional price, each kept until it has been corrected. */
export class ProvisionalCalls {
  /** Notes a call in the commit that stores its outcome. */
  recordsFor({ model, tier, at, usage, receipt, ...call }: ProvisionalUse): Records {
    const mostUnits = call.isUsageEstimated ? String(chargeUnits(receiptCost(receipt))) : undefined;
    const stored: StoredUsage = { ...usage, tier: undefined, mostUnits };
    const row = {
      claimId: call.claimId,
      provider: call.provider,
      model: model.toLowerCase(),
      tier: storedTier(tier),
      calledAt: at,
      usage: JSON.stringify(stored),
      isUsageEstimated: call.isUsageEstimated,
      providerRequestId: receipt.provider_request_id,
      artifactReference: receipt.artifact_reference,
      // Its price may have come while it ran.
      dueAt: new Date(),
    };
    return (transaction) => storeProvisionalCall(transaction, row);
  }
}
