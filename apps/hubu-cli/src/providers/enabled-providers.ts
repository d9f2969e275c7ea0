import type { ProviderView } from '@hubu/contracts/gongbu';
import type { Cli } from '../frame/cli';
import { gongbuOf } from '../services/clients';
import { findSecret } from '../services/settings';

/** Undefined for anyone but the operator, whom alone Gongbu tells. */
export async function enabledProviders(cli: Cli): Promise<ProviderView[] | undefined> {
  if (!findSecret(cli, 'gongbu_operator_token')) return undefined;
  const { providers } = await gongbuOf(cli).listProviders({});
  return providers.filter(({ enabled }) => enabled);
}
