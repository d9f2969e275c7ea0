import type { OutputOf } from '@hubu/contracts';
import { hasRole, type hubRoutes, type Role } from '@hubu/contracts/hub';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { callHub, HubError, PROOF_KEY } from './hub';
import { ME_KEY } from './query-client';

type Me = OutputOf<typeof hubRoutes.whoAmI>;

/** The signed-in member, or null. */
export function useMe(): UseQueryResult<Me | null> {
  return useQuery({ queryKey: ME_KEY, queryFn: readMe, staleTime: 10_000 });
}

async function readMe(): Promise<Me | null> {
  if (!localStorage.getItem(PROOF_KEY)) return null;
  try {
    return await callHub('whoAmI', {});
  } catch (error) {
    if (error instanceof HubError && error.isSignedOut) return null;
    throw error;
  }
}

export function useHasRole(needed: Role): boolean {
  const { data: me } = useMe();
  return me ? hasRole(me.role, needed) : false;
}
