import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unwrap, type ExecutorClient } from '@hubu/client';
import { z } from 'zod';
import scope from '../scope.json';

export interface Setup {
  hubu: ExecutorClient;
  providerUrl: string;
  /** Shared by every process that has this executor's credential. */
  attemptsFolder: string;
}

/** The provider's highest price for one search, in millionths of a dollar. */
const MAX_PRICE_UNITS = 5_000n;
/** This provider's terms say that it does not bill these. Any other failure proves nothing. */
const UNBILLED_STATUSES = [400, 429];
/** Well inside the claim's lease. */
const TIMEOUT_MS = 30_000;

const providerAnswer = z.object({
  request_id: z.string(),
  cost_micros: z.int().nonnegative(),
  results: z.array(z.string()),
});

/** Spends one authorization on one search, and leaves the books equal to the provider's bill. */
export async function paidSearch(setup: Setup, tokenId: string, query: string): Promise<string[]> {
  const { hubu, attemptsFolder } = setup;

  // The terms come from Hubu, never from the agent.
  const spend = await unwrap(hubu.resolve(tokenId));
  const heldUnits = BigInt(spend.amount.units);
  const isOurs = spend.execution_scope?.provider.id === scope.provider.id;
  if (!isOurs || spend.currency !== 'usd' || heldUnits < MAX_PRICE_UNITS) {
    throw new Error(`authorize at least 0.005 USD for ${scope.provider.id}`);
  }

  const { claim_id, status, reconciliation_required } = await unwrap(hubu.claim(spend));
  if (status !== 'claimed' || reconciliation_required) throw new Error('the claim is over');
  // Hubu gives a repeated claim the same answer, so the right to send is won here, durably.
  await mkdir(attemptsFolder, { recursive: true });
  await writeFile(join(attemptsFolder, claim_id), '', { flag: 'wx', flush: true });

  const answer = await searchOnce(setup.providerUrl, query).catch(() => 'unknown' as const);
  if (answer === 'unbilled') {
    await unwrap(hubu.release(claim_id));
    throw new Error('the provider refused the search; nothing was charged');
  }
  if (answer === 'unknown') {
    await unwrap(hubu.report(claim_id, 'the provider gave no usable answer, and may have billed'));
    throw new Error('the outcome is unknown; the money stays held until a person reconciles it');
  }

  const receipt = {
    actual_vendor_cost: { amount: answer.cost_micros, scale: 6, currency: 'usd' },
    cost_basis: 'provider_reported',
    provider_request_id: answer.request_id,
    artifact_reference: `acme://searches/${answer.request_id}`,
    price_model_snapshot: { max_price: '0.005', currency: 'usd' },
  } as const;
  if (BigInt(answer.cost_micros) <= heldUnits) await unwrap(hubu.settle(claim_id, receipt));
  else await unwrap(hubu.report(claim_id, 'the provider billed more than was held', receipt));
  return answer.results;
}

/** Never retried: a second request could be a second bill. */
async function searchOnce(
  url: string,
  query: string,
): Promise<z.output<typeof providerAnswer> | 'unbilled'> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ query }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (UNBILLED_STATUSES.includes(response.status)) return 'unbilled';
  return providerAnswer.parse(await response.json());
}
