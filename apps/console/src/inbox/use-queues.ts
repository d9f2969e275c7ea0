import { useHubuPages } from '../api/hubu';
import { LIVE, type Pages } from '../api/use-pages';
import { useWaiting, WAITING_PAGE_SIZE as limit } from './use-waiting';

/** The first page of each thing that waits for a person. */
export function useQueues(options = LIVE): Record<'spends' | 'calls' | 'claims', Pages<unknown>> {
  return {
    spends: useHubuPages(
      'listRequests',
      { status: 'needs_approval', limit },
      (page) => page.requests,
      options,
    ),
    calls: useWaiting('call', options),
    claims: useHubuPages('listUnreconciledClaims', { limit }, (page) => page.claims, options),
  };
}

/** Such as `3` or `20+`, and nothing if none is known to wait. */
export function lengthOf(...queues: Pages<unknown>[]): string | undefined {
  const pages = queues.flatMap(({ query }) => (query.isSuccess ? [query.data] : []));
  const count = pages.reduce((sum, { rows }) => sum + rows.length, 0);
  return count > 0 ? `${count}${pages.some(({ next }) => next) ? '+' : ''}` : undefined;
}
