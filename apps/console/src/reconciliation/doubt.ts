import type { Claim } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { formatMoney, sentence, shownCost } from '../display/format';
import { reportedCost } from './resolve';

export function doubtOf({ report }: Claim): string {
  return sentence(harmless(report?.reason ?? 'its lease ran out with no word from the executor'));
}

export function knownCostOf(claim: Claim): string {
  const cost = reportedCost(claim);
  if (!cost) return 'Unknown';
  const isEstimate = claim.report?.receipt?.cost_basis === 'estimate';
  return `${isEstimate ? 'Estimated ' : ''}${formatMoney(shownCost(cost))}`;
}
