import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import { callHub, PROOF_KEY } from '../api/hub';

/** Trades a link's secret for a session, and forgets what was read before it. */
export function useSignIn(): UseMutationResult<void, Error, string> {
  const queries = useQueryClient();
  return useMutation({
    async mutationFn(link_secret: string) {
      const { proof } = await callHub('openSession', { link_secret });
      localStorage.setItem(PROOF_KEY, proof);
    },
    onSuccess: () => void queries.resetQueries(),
  });
}
