import type { OutputOf } from '@hubu/contracts';
import { modelBasePath, type providerRoutes, type ProviderView } from '@hubu/contracts/gongbu';
import { formatUnits } from '@hubu/money';
import type { Gongbu } from '../gongbu';
import { needsKey, type Configured } from './catalog';
import { keyOf } from './keys';
import { servesModels } from './known-providers';

type Contract = OutputOf<(typeof providerRoutes)['readProviderCatalog']>['contracts'][number];

export function providerView(
  { publicUrl }: Gongbu,
  { adapter, settings, targets }: Configured,
): ProviderView {
  return {
    name: adapter.name,
    display_name: adapter.scope.provider.display_name,
    enabled: settings.enabled,
    needs_key: needsKey(adapter),
    base_url: settings.baseUrl,
    models_url: servesModels(adapter.name) ? publicUrl() + modelBasePath(adapter.name) : null,
    max_execution_amount: formatUnits(settings.maxUnits),
    targets,
    updated_at: settings.updatedAt.getTime() === 0 ? null : settings.updatedAt.toISOString(),
  };
}

export function contractView({ config, vault }: Gongbu, provider: Configured): Contract {
  const { adapter, settings, targets } = provider;
  const reason =
    (!settings.enabled && 'not_added') ||
    (needsKey(adapter) && !keyOf(vault, settings) && 'key_unreadable') ||
    (targets.every(({ prices }) => prices.length === 0) && 'no_targets') ||
    null;
  return {
    provider: adapter.name,
    adapter: adapter.id,
    transport: adapter.transport,
    base_url: settings.baseUrl,
    timeout_ms: config.GONGBU_PROVIDER_TIMEOUT_MS ?? adapter.timeoutMs,
    cost_basis: adapter.costBasis,
    models: targets.map(({ model }) => model),
    readiness: { ready: reason === null, reason_code: reason },
  };
}
