import type { Cli } from '../frame/cli';
import { adviceFor, describeRefresh } from '../prices/advice';
import { gongbuOf } from '../services/clients';
import { firstNames } from '../terminal/first-names';
import { ok, warning, type Verdict } from './finding';

const MAX_NAMES = 5;

export async function checkPrices(cli: Cli): Promise<Verdict> {
  const { provisional, refresh } = await gongbuOf(cli).listPrices({});
  const [latest] = provisional;
  if (latest) {
    const names = provisional.map(({ provider, model, service_tier: tier }) =>
      tier === 'standard' ? `${provider} ${model}` : `${provider} ${model} (${tier})`,
    );
    return warning(
      `Booked at a provisional price: ${firstNames(names, MAX_NAMES)}. ${describeRefresh(refresh)}`,
      adviceFor(latest),
    );
  }
  if (!refresh.problem) return ok(describeRefresh(refresh));
  return warning(
    describeRefresh(refresh),
    'Let Gongbu reach it, or set GONGBU_PRICE_REFRESH to another feed or to off.',
  );
}
