import type { ProvisionalUseView, RefreshView } from '@hubu/contracts/gongbu';

export function adviceFor({ provider, model, service_tier: tier }: ProvisionalUseView): string {
  const option = tier === 'standard' ? '' : ` --service-tier ${tier}`;
  const command = `hubu price set ${provider} ${model}${option} --input USD --output USD`;
  return `Run "hubu price update", or give the provider's prices: ${command}`;
}

export function describeRefresh({ from, succeeded_at, problem }: RefreshView): string {
  if (!from) return 'Gongbu does not refresh prices, as GONGBU_PRICE_REFRESH is off.';
  if (problem) return `Prices could not be refreshed from ${from}: ${problem}.`;
  if (!succeeded_at) return `Prices have not been refreshed from ${from} yet.`;
  return `Prices were refreshed from ${from} on ${succeeded_at.slice(0, 10)}.`;
}
