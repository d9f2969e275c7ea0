import { Text } from '@mantine/core';
import type { ReactNode } from 'react';

/** A quiet second line in a table's cell. */
export function Aside({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed" fw={400}>
      {children}
    </Text>
  );
}
