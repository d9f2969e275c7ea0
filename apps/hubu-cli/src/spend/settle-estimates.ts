import {
  MODEL_CAPABILITY_ID,
  receiptCost,
  type Claim,
  type ReceiptInput,
} from '@hubu/contracts/hubu';
import { chargeUnits, toMoney } from '@hubu/money';
import { allPages } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { unlessRefused } from '../frame/cli-error';
import { confirmOrStop } from '../input/prompt';
import { hubuOf } from '../services/clients';
import { money } from '../terminal/money';

/** Few enough for Hubu's queue, and enough to share its commits. */
const AT_ONCE = 32;

interface Estimate {
  claim: Claim;
  receipt: ReceiptInput;
}

/** Each claim is reconciled by itself, so running this again finishes an interrupted run. */
export async function settleEstimates(cli: Cli, { yes }: { yes?: boolean }): Promise<void> {
  const hubu = hubuOf(cli);
  const { claims } = await allPages(hubu.listUnreconciledClaims, 'claims');
  const estimates = claims.flatMap(estimateOf);
  if (estimates.length > 0 && !yes) await confirmOrStop(`Settle ${summary(cli, estimates)}?`);

  const settled: Estimate[] = [];
  const settle = async (estimate: Estimate): Promise<void> => {
    const { claim, receipt } = estimate;
    const finding = {
      claim_id: claim.claim_id,
      provider_reference: receipt.provider_request_id,
      evidence: "Settled at the executor's own figure, without the provider's bill.",
      receipt,
    };
    // Its executor, or another person, may have ended it since it was listed.
    const ended = ['reconciliation_not_required', 'reconciliation_conflict'];
    if (await unlessRefused(hubu.settle(finding), ...ended)) settled.push(estimate);
  };
  for (let start = 0; start < estimates.length; start += AT_ONCE) {
    await Promise.all(estimates.slice(start, start + AT_ONCE).map(settle));
  }

  const remaining = claims.length - estimates.length;
  const claim_ids = settled.map(({ claim }) => claim.claim_id);
  cli.out.result({ claim_ids, remaining }, () => {
    cli.out.line(
      settled.length > 0
        ? `Settled ${summary(cli, settled)}. When the bill comes, "hubu ledger correct" mends an estimate.`
        : 'No claim in doubt has an estimate.',
    );
    if (remaining > 0) cli.out.line(`${remaining} have none: see "hubu spend reconcile list".`);
  });
}

/** A model call that passed its hold has a metered cost, which keeps its own label. */
function estimateOf(claim: Claim): Estimate[] {
  const receipt = claim.report?.receipt;
  const isModelCall = claim.spend.execution_scope?.capability.id === MODEL_CAPABILITY_ID;
  return receipt && (isModelCall || receipt.cost_basis === 'estimate') ? [{ claim, receipt }] : [];
}

function summary(cli: Cli, estimates: readonly Estimate[]): string {
  const costs = estimates.map(({ receipt }) => receiptCost(receipt));
  const totals = [...new Set(costs.map(({ currency }) => currency))].map((currency) => {
    const inCurrency = costs.filter((cost) => cost.currency === currency);
    const units = inCurrency.reduce((sum, cost) => sum + chargeUnits(cost), 0n);
    return money(cli, toMoney(units, currency));
  });
  const claims = estimates.length === 1 ? '1 claim' : `${estimates.length} claims`;
  return `${claims} at an estimated ${totals.join(' and ')}`;
}
