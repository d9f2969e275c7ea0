import { Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Failure } from './failure';
import { Loading } from './loading';

interface Props<Data> {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}

/** One read's states. Its failure stays in its own place, above the last answer if there was one. */
export function Queried<Data>({ query, children }: Props<Data>): ReactNode {
  const { data, error, refetch } = query;
  const title = data === undefined ? 'This could not be read' : 'This may be out of date';
  return (
    <>
      {error && <Failure title={title} error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text c="dimmed" size="sm" ta="center" py="lg">
      {children}
    </Text>
  );
}
