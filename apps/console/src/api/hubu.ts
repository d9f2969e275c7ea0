import type { HubuOutput, HubuRequest, HubuRouteName } from '@hubu/contracts/hubu';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { callHub } from './hub';
import { usePages, type Pages, type Refreshing } from './use-pages';

/** Calls Hubu through the hub, with the signed-in member's own credential. */
export async function callHubu<Name extends HubuRouteName>(
  operation: Name,
  input: HubuRequest<Name>,
  isRead = false,
): Promise<HubuOutput<Name>> {
  const sent = { operation, input: input as Record<string, unknown> };
  return (await callHub('callHubu', sent, isRead)) as HubuOutput<Name>;
}

export function useHubu<Name extends HubuRouteName>(
  operation: Name,
  input: HubuRequest<Name>,
  options?: Refreshing,
): UseQueryResult<HubuOutput<Name>> {
  return useQuery({
    queryKey: ['hubu', operation, input],
    queryFn: () => callHubu(operation, input, true),
    ...options,
  });
}

export function useHubuPages<Name extends HubuRouteName, Row>(
  operation: Name,
  input: HubuRequest<Name>,
  rowsOf: (page: HubuOutput<Name>) => Row[],
  options?: Refreshing,
): Pages<Row> {
  return usePages(
    ['hubu', operation, input],
    async (cursor) => {
      const page = await callHubu(operation, { limit: 25, ...input, cursor }, true);
      return { rows: rowsOf(page), next: (page as { next_cursor: string | null }).next_cursor };
    },
    options,
  );
}
