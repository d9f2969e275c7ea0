import { receiptCost, type Claim } from '@hubu/contracts/hubu';
import { toExact } from '@hubu/money';
import { allPages } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { typedCost } from '../input/typed-cost';
import { typedJson } from '../input/typed-json';
import { loadAgentNames } from '../lookup/find-agent';
import { hubuOf } from '../services/clients';
import { allowance, money } from '../terminal/money';
import { status } from '../terminal/status';
import { time } from '../terminal/time';

interface EvidenceOptions {
  claimId: string;
  providerReference: string;
  evidence: string;
}

interface BilledOptions extends EvidenceOptions {
  actualVendorCost: string;
  providerRequestId?: string;
  artifactReference: string;
  priceModelSnapshotJson: string;
}

export async function showClaim(cli: Cli, { claimId }: { claimId: string }): Promise<void> {
  printClaim(cli, await hubuOf(cli).getClaim({ claim_id: claimId }));
}

export async function listDoubtful(cli: Cli): Promise<void> {
  const hubu = hubuOf(cli);
  const list = await allPages(hubu.listUnreconciledClaims, 'claims');
  if (cli.globals.json) return cli.out.json(list);
  const nameOf = await loadAgentNames(
    hubu,
    list.claims.map(({ spend }) => spend),
  );
  cli.out.table(
    list.claims,
    {
      CLAIM: (claim) => claim.claim_id,
      CLAIMED: (claim) => time(claim.claimed_at),
      AGENT: ({ spend }) => nameOf(spend.agent_id),
      HELD: ({ spend }) => money(cli, spend.amount),
      REPORTED: (claim) => reportedCost(cli, claim),
      'PAID TO': payeeOf,
      WHY: ({ report }) => report?.reason ?? 'its lease ran out',
    },
    'No claim needs reconciling.',
  );
}

export async function reconcileNotBilled(cli: Cli, options: EvidenceOptions): Promise<void> {
  printClaim(cli, await hubuOf(cli).release(evidenceOf(options)));
}

export async function reconcileBilled(cli: Cli, options: BilledOptions): Promise<void> {
  const cost = typedCost(options.actualVendorCost, '--actual-vendor-cost');
  const snapshot = typedJson(options.priceModelSnapshotJson, '--price-model-snapshot-json');
  const hubu = hubuOf(cli);
  const { spend } = await hubu.getClaim({ claim_id: options.claimId });
  const claim = await hubu.settle({
    ...evidenceOf(options),
    receipt: {
      actual_vendor_cost: { ...cost, currency: spend.currency },
      provider_request_id: options.providerRequestId ?? options.providerReference,
      artifact_reference: options.artifactReference,
      price_model_snapshot: snapshot as Record<string, unknown>,
    },
  });
  // Given evidence, the route answers with the claim.
  printClaim(cli, claim as Claim);
}

function evidenceOf(
  options: EvidenceOptions,
): Record<'claim_id' | 'provider_reference' | 'evidence', string> {
  const { claimId, providerReference, evidence } = options;
  return { claim_id: claimId, provider_reference: providerReference, evidence };
}

function payeeOf({ spend }: Claim): string | undefined {
  return spend.merchant ?? spend.execution_scope?.billing_merchant.display_name;
}

function reportedCost(cli: Cli, { report }: Claim): string | undefined {
  if (!report?.receipt) return undefined;
  const label = report.receipt.cost_basis === 'estimate' ? ' (estimate)' : '';
  return money(cli, toExact(receiptCost(report.receipt))) + label;
}

function printClaim(cli: Cli, claim: Claim): void {
  const { spend } = claim;
  cli.out.result(claim, () =>
    cli.out.fields({
      Claim: claim.claim_id,
      Status: status(claim.reconciliation_required ? 'reconciliation_required' : claim.status),
      Agent: spend.agent_id,
      Authorized: `${money(cli, spend.amount)} (${spend.decision_id})`,
      'Paid to': payeeOf(claim),
      Claimed: time(claim.claimed_at),
      'Lease ends': time(claim.claim_expires_at),
      Finalized: time(claim.finalized_at),
      'Executor says': claim.report?.reason,
      'Reported cost': reportedCost(cli, claim),
      Reconciled: claim.reconciliation_outcome,
      Reference: claim.provider_reference,
      Evidence: claim.evidence,
      'Budget left': allowance(cli, spend.budget_hold.remaining_amount),
      "Agent's reason": spend.reason,
    }),
  );
}
