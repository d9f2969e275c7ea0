import type { HubuOutput, HubuRequest, HubuRouteName } from '@hubu/contracts/hubu';
import { allPages, type HubuCalls } from '@hubu/workflows';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { callHub } from './hub';
import { usePages, type Pages, type Refreshing } from './use-pages';

interface Paged {
  next_cursor: string | null;
}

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
      return { rows: rowsOf(page), next: (page as Paged).next_cursor };
    },
    options,
  );
}

/** Hubu in the shape that the workflows shared with the CLI take. */
export const hubu = new Proxy({} as HubuCalls, {
  get: (_, operation: HubuRouteName) => (input: never) => callHubu(operation, input),
});

/** Every row of a list, for one that is searched or sorted here. */
export function useWholeList<Name extends HubuRouteName, Key extends keyof HubuOutput<Name>>(
  operation: Name,
  key: Key,
  input: HubuRequest<Name>,
  options?: Refreshing,
): UseQueryResult<HubuOutput<Name>[Key]> {
  const read = (query: HubuRequest<Name>): Promise<HubuOutput<Name> & Paged> =>
    callHubu(operation, query, true) as Promise<HubuOutput<Name> & Paged>;
  return useQuery({
    queryKey: ['whole', operation, input],
    queryFn: async () => (await allPages(read, key, input))[key],
    ...options,
  });
}
