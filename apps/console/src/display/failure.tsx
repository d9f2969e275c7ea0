import { Alert, Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { sentence } from './format';

interface Props {
  title: string;
  error: Error;
  retry?: () => unknown;
}

export function Failure({ title, error, retry }: Props): ReactNode {
  return (
    <Alert color="red" title={title}>
      <div>{sentence(error.message)}</div>
      {retry && (
        <Button variant="default" size="xs" mt="sm" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
