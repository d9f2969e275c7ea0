import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';

/** A change. What is on screen is read again after a failure too, since only the answer may have been lost. */
export function useAction<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const queries = useQueryClient();
  return useMutation({ mutationFn: run, onSettled: () => void queries.invalidateQueries() });
}
