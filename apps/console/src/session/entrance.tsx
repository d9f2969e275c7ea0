import { Container, Paper, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Brand } from '../display/brand';

/** The frame of a page for someone who is not signed in. */
export function Entrance({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Container component="main" size={440} pt="8vh" pb="xl">
      <title>{`${title} · Hubu`}</title>
      <Brand />
      <Paper withBorder p="lg" mt="lg">
        <Stack>
          <Title order={1}>{title}</Title>
          {children}
        </Stack>
      </Paper>
    </Container>
  );
}
