import { QueryCache, QueryClient } from '@tanstack/react-query';
import { HubError } from './hub';

export const ME_KEY = ['me'];

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // A decision made offline must fail now, and never be sent later on its own.
    mutations: { networkMode: 'always' },
    queries: {
      networkMode: 'always',
      retry: false,
      // A view comes back by itself when its service does.
      refetchInterval: ({ state: { error } }) =>
        error instanceof HubError && error.isOutage && 5000,
    },
  },
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof HubError && error.isSignedOut) queryClient.setQueryData(ME_KEY, null);
    },
  }),
});
