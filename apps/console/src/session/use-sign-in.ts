import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import { callHub, PROOF_KEY } from '../api/hub';

/** Keeps the session that `open` gets, and forgets what was read before it. */
export function useNewSession<Input>(
  open: (input: Input) => Promise<{ proof: string }>,
): UseMutationResult<void, Error, Input> {
  const queries = useQueryClient();
  return useMutation({
    async mutationFn(input: Input) {
      localStorage.setItem(PROOF_KEY, (await open(input)).proof);
    },
    onSuccess: () => void queries.resetQueries(),
  });
}

/** Trades a link's secret for a session. */
export function useSignIn(): UseMutationResult<void, Error, string> {
  return useNewSession((link_secret: string) => callHub('openSession', { link_secret }));
}
