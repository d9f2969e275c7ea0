import { Anchor, Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

interface PageProps extends Props {
  /** The list that this page's item belongs to. */
  parent?: { label: string; path: string };
}

export function Page({ title, description, actions, parent, children }: PageProps): ReactNode {
  return (
    <Stack gap="lg">
      <title>{`${title} · Hubu`}</title>
      <Group justify="space-between" align="flex-end" gap="sm">
        <Stack gap={2} flex="1 1 auto">
          {parent && (
            <Anchor component={Link} to={parent.path} size="sm" w="fit-content">
              ← {parent.label}
            </Anchor>
          )}
          <Title order={1}>{title}</Title>
          {description && (
            <Text c="dimmed" size="sm">
              {description}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

/** A titled part of a page. */
export function Panel({ title, description, actions, children }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="md" miw={0} fz="sm">
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <div>
            <Title order={2} fz="md">
              {title}
            </Title>
            {description && (
              <Text c="dimmed" size="sm">
                {description}
              </Text>
            )}
          </div>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}
