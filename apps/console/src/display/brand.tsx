import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import logo from './logo.svg';

export function Brand(): ReactNode {
  return (
    <Group gap={8} wrap="nowrap" flex="none">
      <img src={logo} alt="" width={26} height={26} />
      <Text fw={700} size="lg">
        Hubu
      </Text>
    </Group>
  );
}
