import { Button, Container, Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Suspense, type ReactNode } from 'react';
import { NavLink, Outlet, useLocation } from 'react-router';
import { callHub, PROOF_KEY } from '../api/hub';
import { Loading } from '../display/loading';
import { useMe } from '../session/use-me';
import { Brand } from './brand';
import { PageBoundary } from './page-boundary';

export function Shell({
  navigation,
}: {
  navigation: { label: string; path: string }[];
}): ReactNode {
  const { data: me } = useMe();
  const { pathname } = useLocation();
  const signOut = useMutation({
    mutationFn: () => callHub('endSession', {}),
    // Without its proof the cookie opens nothing, so this signs out even if the hub is away.
    onSettled() {
      localStorage.removeItem(PROOF_KEY);
      location.assign('/');
    },
  });

  return (
    <>
      <header className="shell-header">
        <Container size="sm">
          <Group h={56} wrap="nowrap">
            <Brand />
            <Group component="nav" gap={4} flex={1} wrap="nowrap">
              {navigation.map(({ label, path }) => (
                <Button
                  key={path}
                  component={NavLink}
                  to={path}
                  variant="subtle"
                  color="gray"
                  px="sm"
                >
                  {label}
                </Button>
              ))}
            </Group>
            <Text size="sm" c="dimmed" truncate visibleFrom="xs">
              {me?.member.name} · {me?.role}
            </Text>
            <Button variant="default" size="xs" flex="none" onClick={() => signOut.mutate()}>
              Sign out
            </Button>
          </Group>
        </Container>
      </header>
      <Container component="main" size="sm" py="lg">
        <PageBoundary key={pathname}>
          <Suspense fallback={<Loading />}>
            <Outlet />
          </Suspense>
        </PageBoundary>
      </Container>
    </>
  );
}
