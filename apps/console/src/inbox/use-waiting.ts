import type { Confirmation } from '@hubu/contracts/hub';
import { callHub } from '../api/hub';
import { LIVE, usePages, type Pages } from '../api/use-pages';

export const WAITING_PAGE_SIZE = 20;

export function useWaiting(kind: Confirmation['kind'], options = LIVE): Pages<Confirmation> {
  return usePages(
    ['confirmations', kind],
    async (cursor) => {
      const page = await callHub('listConfirmations', { kind, limit: WAITING_PAGE_SIZE, cursor });
      return { rows: page.confirmations, next: page.next_cursor };
    },
    options,
  );
}
