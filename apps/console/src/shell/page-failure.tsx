import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { Failure } from '../display/failure';

/** A page that fails to download or to draw leaves the rest of the console working. */
export function PageFailure(): ReactNode {
  const error = useRouteError() as Error;
  return (
    <Failure title="This page could not be shown" error={error} retry={() => location.reload()} />
  );
}
